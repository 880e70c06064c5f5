// Package testenv finds what some tests need from outside the repository.
// Where it is missing they skip and say why, except in CI, where they fail.
package testenv

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
)

// Missing ends a test that cannot run here.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("needs %s", what)
}

// Root is the folder of go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a file in the folder of real feeds and cases:
// VULNFEED_TEST_SHARED, or "shared" beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("VULNFEED_TEST_SHARED")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared")
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, path+" (set VULNFEED_TEST_SHARED to the folder that holds "+name+")")
	}
	return path
}

// SeededMain runs a package's tests, with a fixed seed and number of checks for its property tests.
// The flags -rapid.seed and -rapid.checks still override them.
func SeededMain(m *testing.M, checks int) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", strconv.Itoa(checks))); err != nil {
		panic(err)
	}
	m.Run()
}

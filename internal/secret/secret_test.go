package secret_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"vulnfeed/internal/secret"
	"vulnfeed/internal/store"
	"vulnfeed/internal/store/storetest"
)

func TestOnlyTheFirstKeyOpensADatabase(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		db, path := storetest.Open(t, cfg), filepath.Join(cfg.Dir, "key")
		first, err := secret.Load(t.Context(), db, path)
		if err != nil {
			t.Fatal(err)
		}
		sealed := first.Seal("whsec_abc")
		again, err := secret.Load(t.Context(), db, path)
		if err != nil {
			t.Fatal(err)
		}
		if plain, err := again.Open(sealed); plain != "whsec_abc" || bytes.Contains(sealed, []byte(plain)) {
			t.Errorf("Open = %q, %v", plain, err)
		}
		for content, want := range map[string]string{strings.Repeat("ab", 32): "not the key of this database", "short": "is not a key"} {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := secret.Load(t.Context(), db, path); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("with key %q: %v, want %q", content, err, want)
			}
		}
		if _, err := secret.Load(t.Context(), db, path+"-missing"); err == nil || !strings.Contains(err.Error(), "needs its key file") {
			t.Errorf("with no key: %v", err)
		}
	})
}

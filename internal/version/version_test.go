package version

import (
	"os"
	"strings"
	"testing"

	"vulnfeed/internal/testenv"
)

func checkOrder(t *testing.T, a, relation, b string) {
	t.Helper()
	reverse := strings.NewReplacer("<", ">", ">", "<").Replace(relation)
	if got, back := Compare(a, b), Compare(b, a); got.String() != relation || back.String() != reverse {
		t.Errorf("%q %v %q, and back %v; want %s", a, got, b, back, relation)
	}
}

func TestCompare(t *testing.T) {
	for _, line := range []string{
		"3.9|<|3.12", "4|=|4.0.0", "V2.1|=|2.1", "5.0-rc3|<|5.0", "5.0|<|5.0p2", "7.99.1|<|7.*", "7.*|<|8",
		"R7.0|<|R7.2", "R7.0|?|7.2", "1.0-jre|?|1.0", "1.0-jre|<|1.1", "1.0b|>|1.0b1", "2024-02-01|<|2024.3",
		"99999999999999999999998|<|99999999999999999999999", "1.2 and earlier|?|1.2", "|?|1", "deadbeef1|?|1",
	} {
		fields := strings.Split(line, "|")
		checkOrder(t, fields[0], fields[1], fields[2])
	}
}

func TestSharedCases(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "cases/versions.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	if len(rows) == 0 {
		t.Fatal("no cases")
	}
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		checkOrder(t, fields[0], fields[1], fields[2])
	}
}

package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the bottom up. A package may import only
// those on earlier lines. "feed/*" stands for every folder below feed.
var layers = []string{
	"cpe version fault ratelimit",
	"vuln",
	"link cveql",
	// The packages above are pure. Those below do I/O.
	"store progress",
	"secret account catalog",
	"feed index",
	"feed/cvejson project",
	"feed/* alert search",
	"wire notify",
	"notify/*",
	"api",
	"app",
}

const lastPureLayer = 2

var (
	testOnly    = []string{"testenv", "apptest", "store/storetest"}
	inputOutput = []string{"os", "net", "net/http", "database/sql", "log", "log/slog", "os/exec"}
)

func layerOf(name string) int {
	folder, _, _ := strings.Cut(name, "/")
	for _, pattern := range []string{name, folder + "/*"} {
		if i := slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), pattern) }); i >= 0 {
			return i
		}
	}
	return -1
}

func TestImportsPointOneWay(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		imports := strings.Fields(line)
		name, inside := strings.CutPrefix(imports[0], "vulnfeed/internal/")
		if !inside || slices.Contains(testOnly, name) {
			continue
		}
		own := layerOf(name)
		if own < 0 {
			t.Errorf("%s has no place in the layers", name)
		}
		for _, imported := range imports[1:] {
			other, inside := strings.CutPrefix(imported, "vulnfeed/internal/")
			if inside && (layerOf(other) >= own || slices.Contains(testOnly, other)) {
				t.Errorf("%s imports %s, which is not below it", name, other)
			}
			if own <= lastPureLayer && slices.Contains(inputOutput, imported) {
				t.Errorf("%s is pure, and imports %s", name, imported)
			}
		}
	}
}

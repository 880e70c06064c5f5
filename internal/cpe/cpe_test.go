package cpe

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for in, want := range map[string]string{
		`cpe:2.3:a:apache:log4j:2.0:rc1:*:*:*:*:*:*`:              "apache|log4j|2.0|rc1|*",
		`cpe:2.3:a:purestorage:purity\/\/fa:6.1.0:*:*:*:*:*:*:*`:  "purestorage|purity//fa|6.1.0|*|*",
		`cpe:2.3:a:perl:data\:\:dumper:-:*:*:*:*:perl:*:*`:        "perl|data::dumper|-|*|perl",
		`cpe:2.3:a:don_ho:notepad\+\+:8:*:*:*:*:*:*:*`:            "don_ho|notepad++|8|*|*",
		`cpe:2.3:a:acme:back\\:1`:                                 `acme|back\|1|*|*`,
		`CPE:2.3:o:Linux:Linux_Kernel`:                            "linux|linux_kernel|*|*|*",
		`cpe:2.3:a:acme:tool:1:*:*:*:*:*:*:*:*`:                   "acme|tool|1|*|*",
		`cpe:/o:redhat:enterprise_linux:9::baseos`:                "redhat|enterprise_linux|9|*|*",
		`cpe:/a:don_ho:notepad%2B%2b:8.1:beta:~~pro~windows~x64~`: "don_ho|notepad++|8.1|beta|windows",
	} {
		n, err := Parse(in)
		got := strings.Join([]string{n.Vendor, n.Product, n.Version, n.Update, n.TargetSoftware}, "|")
		if err != nil || got != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", in, got, err, want)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for in, want := range map[string]string{
		"apache:log4j":                      "must start with",
		"cpe:2.3:x:apache:log4j":            "part",
		"cpe:2.3:a:apache":                  "vendor and a product",
		"cpe:2.3:a:*:log4j":                 "vendor and a product",
		"cpe:2.3:a:a:b:1:2:3:4:5:6:7:8:9:0": "too many",
		"cpe:/a:apache:%zz":                 "escape",
	} {
		if _, err := Parse(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error about %q", in, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{`cpe:2.3:a:a:b\:c:1`, `cpe:/a:a:b:1:2:~~a~b~c~`, `cpe:2.3:a:a:\`, `cpe:/`} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if n, err := Parse(s); err == nil && (!Specific(n.Vendor) || !Specific(n.Product) || n.Version == "") {
			t.Errorf("Parse(%q) = %+v", s, n)
		}
	})
}

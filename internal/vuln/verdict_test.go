package vuln

import (
	"fmt"
	"testing"
)

func cpeClaim(ranges ...Range) Claim { return Claim{IsCPE: true, Ranges: ranges} }

func cna(rest Status, ranges ...Range) Claim { return Claim{By: ByCNA, Default: rest, Ranges: ranges} }

func below(from, to string) Range { return Range{Version: from, LessThan: to} }

func one(version string) Range { return Range{Version: version} }

var (
	commits = cna(Unaffected, Range{Version: "1da177e4c3f4", LessThan: "f342de4e2f33", Type: "git"})
	kernel  = cna(Affected, Range{Version: "0", LessThan: "5.10", Not: Unaffected},
		Range{Version: "6.1.80", LessThanOrEqual: "6.1.*", Not: Unaffected}, Range{Version: "6.8", LessThanOrEqual: "*", Not: Unaffected})
)

// TestVerdicts holds the cases of cases/verdicts.md by their numbers, and more of their kind.
func TestVerdicts(t *testing.T) {
	const yes, no, unknown = "affected", "not_affected", "unknown"
	for name, tc := range map[string]struct {
		claims []Claim
		want   map[string]string // by version in use: the verdict, and after a space the first fixed version
	}{
		"1":  {[]Claim{cpeClaim(below("2.0", "2.15.0"))}, map[string]string{"2.14.1": "affected 2.15.0", "2.15.0": no, "1.2.17": no}},
		"2":  {[]Claim{cpeClaim(Range{Version: "0", LessThanOrEqual: "7.2.4"})}, map[string]string{"7.2.4": yes, "7.2.10": no}},
		"3":  {[]Claim{cpeClaim(one("*"))}, map[string]string{"9.9": yes}},
		"4":  {[]Claim{cpeClaim(one("-"))}, map[string]string{"9.9": unknown}},
		"5":  {[]Claim{cpeClaim(Range{Version: "9.3", Update: "p1"})}, map[string]string{"9.3p1": yes, "9.3p2": no}},
		"6":  {[]Claim{cpeClaim(below("7.0.0", "7.0.12"), below("7.2.0", "7.2.5"))}, map[string]string{"7.0.14": no, "7.2.1": "affected 7.2.5"}},
		"7":  {[]Claim{cna(Unaffected, below("0", "3.1"))}, map[string]string{"2.9": "affected 3.1", "3.1": no}},
		"8":  {[]Claim{cna(Unaffected, Range{Version: "2.0.0", LessThan: "2.*", Changes: []Step{{"2.5.2", Unaffected}}})}, map[string]string{"2.5.1": "affected 2.5.2", "2.6.0": no, "3.0.0": no}},
		"9":  {[]Claim{kernel}, map[string]string{"5.4.200": no, "6.1.79": "affected 6.1.80", "6.1.90": no, "6.6.1": "affected 6.8", "6.9": no}},
		"10": {[]Claim{cna("", one("1.4.2"))}, map[string]string{"1.4.1": unknown, "1.4.2": yes}},
		"11": {[]Claim{commits}, map[string]string{"6.1.5": unknown}},
		"12": {[]Claim{cna("", one(">= 1.2.0, < 1.4.7"))}, map[string]string{"1.3.0": "affected 1.4.7", "1.4.7": no}},
		"13": {[]Claim{cna("", one("n/a")), cna(Unaffected, one("see advisory"))}, map[string]string{"1.0": unknown}},
		"14": {[]Claim{cpeClaim(below("0", "4.2")), cna(Unaffected, below("0", "4.3"))}, map[string]string{"4.2.1": "affected 4.3", "4.1": "affected 4.3"}},
		"17": {[]Claim{cpeClaim(below("0", "3.0.8"))}, map[string]string{"latest": unknown}},
		"18": {[]Claim{commits, kernel}, map[string]string{"6.1.79": "affected 6.1.80", "6.1.90": no}},
		"19": {[]Claim{cpeClaim(below("0", "2.4")), cna("", one("n/a"))}, map[string]string{"2.5": no}},
		"20": {[]Claim{cna("", below("125.0.6422.60", "125.0.6422.60"))}, map[string]string{"124.0.6367.207": "affected 125.0.6422.60", "125.0.6422.60": no}},

		"any update of a CPE's version": {[]Claim{cpeClaim(one("9.3"), one("9.3"), one("1.0.1"))}, map[string]string{"9.3p2": yes, "9.3.1": no, "1.0.1a": no}},
		"an excluded start":             {[]Claim{cpeClaim(Range{Version: "2", StartExcluded: true, LessThanOrEqual: "*"})}, map[string]string{"2": no, "2.0.1": yes}},
		"another train":                 {[]Claim{cpeClaim(below("0", "15.2(7)E10")), cpeClaim(one("12.0"))}, map[string]string{"15.2(4)M11": unknown}},
		"ranges in words":               {[]Claim{cna(Unaffected, one("1.1 and earlier"), one("2.x"), one("4.0, 4.2"))}, map[string]string{"1.1": yes, "2.9": yes, "3.0": no, "4.2": yes, "4.1": no}},
		"a range that cannot be read":   {[]Claim{cna(Unaffected, below("0", "2"), one("some later builds"))}, map[string]string{"3": unknown}},
		"a range and no default":        {[]Claim{cna("", below("1", "2"))}, map[string]string{"3": unknown}},
		"a hyphenated range":            {[]Claim{cna(Unaffected, one("4.0.0-4.4.2"), one("13.1-49.15"))}, map[string]string{"4.2.0": yes, "4.5": no, "14.1": no, "13.1-49.15": yes}},
		"an inverted range":             {[]Claim{cpeClaim(below("1.0.0", "0.6.1"), one("0.1")), cna(Unaffected, below("16.4.0", "16.4"))}, map[string]string{"0.6.0": unknown}},
		"an update of the last version": {[]Claim{cpeClaim(Range{Version: "0", LessThanOrEqual: "6.9"})}, map[string]string{"6.9p1": yes, "7.0p1": no}},
		"a whole line in use":           {[]Claim{cpeClaim(below("7.4.0", "7.4.3"))}, map[string]string{"7.4.*": unknown, "7.4.x": unknown}},
		"only updates are listed":       {[]Claim{cpeClaim(Range{Version: "9.1", Update: "r10"}, Range{Version: "8", Update: "rc1"})}, map[string]string{"9.1": unknown, "9.1r10": yes, "9.1r11": no, "8": no}},
		"a safe sibling package":        {[]Claim{cna(Unaffected), cna("", one("n/a"))}, map[string]string{"1": unknown}},
	} {
		for version, want := range tc.want {
			f := Judge(tc.claims, version)
			if got := string(f.Verdict) + map[bool]string{true: " "}[f.FixedIn != ""] + f.FixedIn; got != want {
				t.Errorf("case %s, %s in use: %s, want %s", name, version, got, want)
			}
		}
	}
}

func TestFindingShowsItsGrounds(t *testing.T) {
	both := Judge([]Claim{cpeClaim(below("0", "4.2")), cna(Unaffected, one("3"), below("0", "4.3"))}, "4.2.1")
	if got := fmt.Sprint(both.Grounds[0].Status, both.Grounds[0].Ranges, both.Grounds[1].Status, both.Grounds[1].Ranges); got != "unaffected[< 4.2]affected[< 4.3]" {
		t.Errorf("case 14 shows %s", got)
	}
	onPlatform := cpeClaim(below("0", "1.5"))
	onPlatform.Platforms = []string{"microsoft:windows"}
	if f := Judge([]Claim{onPlatform}, "1.4"); f.Verdict != IsAffected || f.Grounds[0].Claim.Platforms[0] != "microsoft:windows" {
		t.Errorf("case 15: %+v", f)
	}
	if f := Judge([]Claim{cpeClaim(below("0", "3.0.8"))}, "3.1.0", "3.0.7"); f.Verdict != IsAffected || f.Version != "3.0.7" {
		t.Errorf("case 16: %+v", f)
	}
}

func FuzzJudge(f *testing.F) {
	f.Add(">= 1, < 2", "", "1.5")
	f.Add("1.x", "*", "1")
	f.Add(", and ", "2.*", "")
	f.Fuzz(func(t *testing.T, from, to, inUse string) {
		claims := []Claim{cna(Unaffected, below(from, to))}
		if found := Judge(claims, inUse); found.FixedIn != "" && Judge(claims, found.FixedIn).Verdict == IsAffected {
			t.Errorf("%q is fixed in %q, which is affected", inUse, found.FixedIn)
		}
		if Widened(claims, append(claims, claims...)) {
			t.Error("a repeated claim widens")
		}
	})
}

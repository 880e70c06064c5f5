package version

import (
	"testing"

	"pgregory.net/rapid"

	"vulnfeed/internal/testenv"
)

func TestMain(m *testing.M) { testenv.SeededMain(m, 3000) }

var versions = rapid.StringMatching(`v?[0-2](\.[0-2]){0,2}([a-c]|-(alpha|beta|rc)[12]?|[ab][12]|p[12]|-h[12]|\.Final|-jre)?`)

func TestOrderIsConsistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := versions.Draw(t, "a"), versions.Draw(t, "b"), versions.Draw(t, "c")
		ab, bc, ac := Compare(a, b), Compare(b, c), Compare(a, c)
		if back := Compare(b, a); Compare(a, a) != Equal || ab == Unknown && back != Unknown || ab != Unknown && back != -ab {
			t.Errorf("%s %v %s, and back %v", a, ab, b, back)
		}
		if ab <= Equal && bc <= Equal && ac != min(ab, bc) {
			t.Errorf("%s %v %s %v %s, but %[1]s %[6]v %[5]s", a, ab, b, bc, c, ac)
		}
	})
}

func FuzzCompare(f *testing.F) {
	f.Add("15.2(7)E8", "8u202")
	f.Add("RELEASE.2019-12-17T23-16-33Z", "20230618")
	f.Add("...", "v*")
	f.Fuzz(func(t *testing.T, a, b string) {
		if ab, ba := Compare(a, b), Compare(b, a); (ab == Unknown) != (ba == Unknown) || ab != Unknown && ba != -ab {
			t.Errorf("%q %v %q, and back %v", a, ab, b, ba)
		}
	})
}

package feed

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzItems holds the stream to encoding/json, with a read boundary after every byte.
func FuzzItems(f *testing.F) {
	for _, seed := range []string{`[]`, `[1, "a\\", {"b":["]\"",{}]} ,null]`, `["\\\"", "\\\\"]`, `[{]`, `[1,]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []json.RawMessage
		err := NewJSONStream(iotest.OneByteReader(strings.NewReader(text))).Items(func(raw []byte) error {
			got = append(got, bytes.TrimSpace(raw))
			return nil
		})
		if json.Unmarshal([]byte(text), &want) != nil || want == nil {
			return
		}
		if err != nil || len(got) != len(want) {
			t.Fatalf("Items(%q) = %q, %v; want %q", text, got, err, want)
		}
		for i := range want {
			if !bytes.Equal(got[i], want[i]) {
				t.Errorf("item %d of %q = %q, want %q", i, text, got[i], want[i])
			}
		}
	})
}

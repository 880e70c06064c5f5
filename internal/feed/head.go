package feed

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Head is the start of a file, by which its source is recognised.
type Head struct {
	Bytes []byte
	paths map[string]bool
}

// Has reports whether the file is JSON with a member at the given path, such
// as "vulnerabilities.cve". Arrays are not part of a path.
func (h *Head) Has(path string) bool {
	if h.paths == nil {
		h.readPaths()
	}
	return h.paths[strings.ToLower(path)]
}

// HasField reports whether a member of the top object is an object with the given field.
func (h *Head) HasField(name string) bool { return h.Has("*." + name) }

func (h *Head) readPaths() {
	h.paths = map[string]bool{}
	d := jsontext.NewDecoder(bytes.NewBuffer(h.Bytes), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var names [4]string // the member name at each depth; empty in an array
	for range 100 {
		token, err := d.ReadToken()
		if err != nil {
			return
		}
		depth := d.StackDepth()
		kind, length := d.StackIndex(depth)
		if depth >= len(names) {
			continue
		}
		if names[depth] = ""; kind == '{' && length%2 == 1 && token.Kind() == '"' {
			names[depth] = strings.ToLower(token.String())
			h.paths[strings.Join(strings.Fields(strings.Join(names[:depth+1], " ")), ".")] = true
			if depth == 2 {
				h.paths["*."+names[depth]] = true
			}
		}
	}
}

func (h *Head) looksLikeHTML() bool {
	start := bytes.ToLower(bytes.TrimSpace(h.Bytes[:min(len(h.Bytes), 1024)]))
	return bytes.HasPrefix(start, []byte("<")) && (bytes.Contains(start, []byte("html")) || bytes.Contains(start, []byte("<body")))
}

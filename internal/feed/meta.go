package feed

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Meta is the small file that NVD publishes beside each feed file.
type Meta struct {
	Modified time.Time
	SHA256   string // of the uncompressed file, in lower case
}

// ParseMeta reads a .meta file.
func ParseMeta(r io.Reader) (Meta, error) {
	var m Meta
	read := unpacker{visit: func(f *File) error {
		if f.Head.looksLikeHTML() {
			return errHTML
		}
		for line := range strings.Lines(string(f.Head.Bytes)) {
			name, value, _ := strings.Cut(line, ":")
			switch value = strings.TrimSpace(value); strings.ToLower(strings.TrimSpace(name)) {
			case "lastmodifieddate":
				m.Modified, _ = time.Parse(time.RFC3339, value) // checked below
			case "sha256":
				m.SHA256 = strings.ToLower(value)
			}
		}
		if len(m.SHA256) != 2*sha256.Size || m.Modified.IsZero() {
			return errors.New("not a .meta file: it needs a lastModifiedDate line and a sha256 line")
		}
		return nil
	}}
	err := read.unpack("", r, 0, false)
	return m, err
}

// Check reads a whole feed file and compares it with its checksum.
func (m Meta) Check(r io.Reader) error {
	sum := sha256.New()
	read := unpacker{visit: func(f *File) error {
		if err := f.implausible(); err != nil {
			return err
		}
		_, err := io.Copy(sum, f)
		return err
	}}
	if err := read.unpack("", r, 0, false); err != nil {
		return describe(err)
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != m.SHA256 {
		return fmt.Errorf("wrong checksum: its SHA-256 is %s, and its .meta file says %s", got, m.SHA256)
	}
	return nil
}

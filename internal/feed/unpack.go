package feed

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"vulnfeed/internal/progress"
)

// Limits on what is unpacked.
const (
	headSize    = 64 << 10
	maxNesting  = 4
	maxUnpacked = 8 << 30
)

// File is a plain file, out of its archives and its compression, as UTF-8 with no byte order mark.
type File struct {
	io.Reader
	Name string
	Head Head
	// OneOfMany is set for a file in an archive or a folder.
	OneOfMany bool
	// HasMeta is set for a file that was checked against a .meta file beside it.
	HasMeta bool
	Load    *Load
}

// unpacker calls visit for each plain file in what it is given.
type unpacker struct {
	visit   func(*File) error
	display *progress.Display             // may be nil
	readers [maxNesting + 2]*bufio.Reader // one a level, used again for each file
}

func (u *unpacker) unpack(name string, r io.Reader, depth int, many bool) error {
	if depth > maxNesting {
		return fmt.Errorf("archives are nested more than %d deep", maxNesting)
	}
	in, head, err := u.open(&capped{r, maxUnpacked}, depth)
	if err != nil {
		return err
	}
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		inner, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return u.unpack(name, inner, depth+1, many)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return u.unzip(name, in, depth)
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return u.untar(name, in, depth)
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")), bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		if in, head, err = u.open(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), depth+1); err != nil {
			return err
		}
	}
	return u.visit(&File{Reader: in, Name: name, Head: Head{Bytes: head}, OneOfMany: many})
}

func (u *unpacker) open(r io.Reader, depth int) (*bufio.Reader, []byte, error) {
	if u.readers[depth] == nil {
		u.readers[depth] = bufio.NewReaderSize(nil, headSize)
	}
	in := u.readers[depth]
	in.Reset(r)
	head, err := in.Peek(headSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return in, head, err
}

func (u *unpacker) unzip(name string, r io.Reader, depth int) error {
	// A zip's table of contents is at its end.
	file, err := Spool(r)
	if err != nil {
		return err
	}
	defer file.Close()
	archive, err := zip.NewReader(file, file.Size)
	if err != nil {
		return fmt.Errorf("the zip archive is cut off or damaged: %w", err)
	}
	var size int64
	for _, member := range archive.File {
		size += int64(member.UncompressedSize64)
	}
	task := u.display.Start("read "+path.Base(name), size)
	defer task.End()
	for _, member := range archive.File {
		if member.FileInfo().IsDir() {
			continue
		}
		content, err := member.Open()
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		if err := errors.Join(u.member(name, member.Name, task.Reader(content), depth), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) untar(name string, r io.Reader, depth int) error {
	archive := tar.NewReader(r)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, r) // reaches the checksum of a compressed archive
			return err
		}
		if err == nil && member.Typeflag == tar.TypeReg {
			err = u.member(name, member.Name, archive, depth)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) member(archive, name string, r io.Reader, depth int) error {
	if isAside(path.Base(name)) {
		return nil
	}
	if err := u.unpack(archive+": "+name, r, depth+1, true); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// isAside reports whether a file in a folder or an archive is one that lies beside feeds without being one.
func isAside(name string) bool {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	return strings.HasPrefix(name, ".") || extension == ".meta" || extension == ".md" ||
		strings.HasPrefix(name, "readme") || strings.HasPrefix(name, "license") || name == "thumbs.db" || name == "desktop.ini"
}

// capped fails once more than left bytes are read.
type capped struct {
	io.Reader
	left int64
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.left -= int64(n); c.left < 0 {
		return 0, fmt.Errorf("larger than the limit of %d GB for one file", maxUnpacked>>30)
	}
	return n, err
}

// describe puts the usual causes of a failed read in plain words.
func describe(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is cut off, or has a quote or a bracket that is never closed (%w)", err)
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zip.ErrChecksum):
		return fmt.Errorf("it is damaged (%w): fetch it again", err)
	}
	return err
}

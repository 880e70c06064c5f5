package feed

import (
	"errors"
	"io"
	"os"
)

// TempFile is a file that is gone once it is closed.
type TempFile struct {
	*os.File
	Size int64
}

// NewTempFile makes an empty TempFile.
func NewTempFile() (*TempFile, error) {
	file, err := os.CreateTemp("", "vulnfeed-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, a kill leaves nothing behind
	return &TempFile{File: file}, nil
}

// Spool copies r to a TempFile.
func Spool(r io.Reader) (*TempFile, error) {
	file, err := NewTempFile()
	if err != nil {
		return nil, err
	}
	if file.Size, err = io.Copy(file.File, &capped{r, maxUnpacked}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Content reads the file from its start.
func (f *TempFile) Content() io.Reader { return io.NewSectionReader(f.File, 0, maxUnpacked) }

// Close removes the file.
func (f *TempFile) Close() error {
	err := f.File.Close()
	_ = os.Remove(f.Name())
	return err
}

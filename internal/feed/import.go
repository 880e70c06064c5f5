package feed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/progress"
)

var (
	errHTML    = errors.New("it is an HTML page, not a feed: the download probably failed")
	errEmpty   = errors.New("it is empty")
	errUnknown = errors.New("it is not a feed that vulnfeed knows")
)

// implausible returns the cause if the file is what a failed download leaves.
func (f *File) implausible() error {
	switch {
	case len(bytes.TrimSpace(f.Head.Bytes)) == 0:
		return errEmpty
	case f.Head.looksLikeHTML():
		return errHTML
	}
	return nil
}

// importRun is one call of Import.
type importRun struct {
	*Load
	unpacker
	forceBaseline bool
	// quietly is set once a file has been loaded as a baseline.
	quietly bool
	task    *progress.Task
	files   []inputFile
	// baselines holds each source that was met.
	baselines map[*Source]*importBaseline
}

type inputFile struct {
	path, absolute string
	inFolder       bool
	size           int64
	failure        error
}

// Import loads files, archives and folders. A file that cannot be read does
// not stop the others; the error names each such file.
func (f *Feeds) Import(ctx context.Context, paths []string, baseline bool) (catalog.Counts, error) {
	files, size, err := listFiles(paths)
	if err == nil {
		err = f.Catalog.Upgrade(ctx)
	}
	if err != nil {
		return catalog.Counts{}, err
	}
	run := &importRun{
		Load: f.newLoad(ctx), unpacker: unpacker{display: f.Display}, forceBaseline: baseline,
		task: f.Display.Start("import", size), files: files, baselines: map[*Source]*importBaseline{},
	}
	var failures []error
	for i, file := range files {
		err := run.importFile(ctx, file)
		if Fatal(ctx, err) {
			break
		}
		if files[i].failure = err; err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file.path, describe(err)))
		}
	}
	if ctx.Err() == nil && run.whole() {
		err = run.storeGathered(ctx)
	}
	err = cmp.Or(run.close(), err, ctx.Err())
	run.task.End()
	if err == nil {
		err = run.finish(ctx)
	}
	return run.counts, errors.Join(append(failures, err)...)
}

// whole reports whether every file that may have been a feed was loaded.
func (r *importRun) whole() bool {
	return !slices.ContainsFunc(r.files, func(f inputFile) bool {
		return f.failure != nil && (!errors.Is(f.failure, errUnknown) || namedLikeFeed(f.path))
	})
}

func namedLikeFeed(name string) bool {
	return slices.Contains([]string{"", ".json", ".gz", ".tgz", ".zip", ".tar", ".csv", ".xml"}, strings.ToLower(filepath.Ext(name)))
}

func listFiles(paths []string) (files []inputFile, size int64, err error) {
	for _, argument := range paths {
		root, before := argument, len(files)
		if info, err := os.Stat(argument); err != nil {
			return nil, 0, err
		} else if info.IsDir() {
			root += string(filepath.Separator) // follows a link to a folder
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch aside := err == nil && path != root && isAside(entry.Name()); {
			case aside && entry.IsDir():
				return fs.SkipDir
			case aside || err != nil || entry.IsDir():
				return err
			}
			info, err := os.Stat(path)
			if err != nil || info.IsDir() {
				return err
			}
			absolute, err := filepath.Abs(path)
			files, size = append(files, inputFile{path, absolute, path != argument, info.Size(), nil}), size+info.Size()
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		if len(files) == before {
			return nil, 0, fmt.Errorf("%s: the folder holds no feed files", argument)
		}
	}
	return files, size, nil
}

func (r *importRun) importFile(ctx context.Context, in inputFile) error {
	if strings.HasSuffix(in.path, ".meta") { // as in "import nvd/*"
		_, err := readMeta(in.path)
		return err
	}
	hasMeta, err := checkAgainstMeta(in.path)
	if err != nil {
		return err
	}
	file, err := os.Open(in.path)
	if err != nil {
		return err
	}
	defer file.Close()
	recognised, strangers := 0, []string{}
	r.visit = func(f *File) error {
		i := slices.IndexFunc(r.Sources, func(s *Source) bool { return s.Recognize != nil && s.Recognize(&f.Head) })
		if i >= 0 {
			recognised++
			baseline, err := r.baselineOf(ctx, r.Sources[i])
			if err != nil {
				return err
			}
			r.Quiet.All, f.HasMeta = baseline.covers(in) || r.forceBaseline, hasMeta
			r.quietly = r.quietly || r.Quiet.All
			return r.parse(ctx, r.Sources[i], f)
		}
		isJSON := strings.HasSuffix(strings.ToLower(f.Name), ".json")
		if f.Name == in.path || isJSON && f.Head.looksLikeHTML() {
			return f.implausible()
		}
		if isJSON {
			strangers = append(strangers, f.Name)
		}
		return nil
	}
	if err := r.unpack(in.path, r.task.Reader(file), 0, in.inFolder); err != nil {
		return err
	}
	if recognised == 0 {
		return errUnknown
	}
	for _, name := range strangers {
		err = errors.Join(err, r.Skip(name, errUnknown))
	}
	return err
}

func readMeta(path string) (Meta, error) {
	file, err := os.Open(path)
	if err != nil {
		return Meta{}, err
	}
	defer file.Close()
	return ParseMeta(file)
}

// checkAgainstMeta checks NAME.json, NAME.json.gz or NAME.json.zip if NAME.meta lies beside it.
func checkAgainstMeta(path string) (hasMeta bool, err error) {
	stem, isJSON := strings.CutSuffix(strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zip"), ".json")
	if !isJSON {
		return false, nil
	}
	meta, err := readMeta(stem + ".meta")
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("%s.meta: %w", stem, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return true, meta.Check(file)
}

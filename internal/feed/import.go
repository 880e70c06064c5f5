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
	task          *progress.Task
	// quiet holds, for each source met under each argument, whether its records are a baseline.
	quiet map[sourcePath]bool
}

type sourcePath struct {
	source *Source
	path   string
}

type inputFile struct {
	argument, path string
	size           int64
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
	run := &importRun{Load: f.newLoad(ctx), forceBaseline: baseline, task: f.Display.Start("import", size), quiet: map[sourcePath]bool{}}
	var failures []error
	for _, file := range files {
		err := run.importFile(ctx, file)
		if ctx.Err() != nil || errors.Is(err, errStore) {
			break
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file.path, describe(err)))
		}
	}
	if ctx.Err() == nil && len(failures) == 0 {
		err = run.storeGathered(ctx)
	}
	err = cmp.Or(run.close(), err)
	run.task.End()
	if err == nil {
		// A file that is plainly something else leaves no gap in a baseline. Any other failure may.
		err = run.finish(ctx, !slices.ContainsFunc(failures, func(err error) bool { return !errors.Is(err, errUnknown) }))
	}
	return run.counts, errors.Join(append(failures, err)...)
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
			if err == nil && !info.IsDir() {
				files, size = append(files, inputFile{argument, path, info.Size()}), size+info.Size()
			}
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
	if err := checkAgainstMeta(in.path); err != nil {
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
			return r.importPlain(ctx, r.Sources[i], in.argument, f)
		}
		if f.Name == in.path {
			return f.implausible()
		}
		if strings.HasSuffix(strings.ToLower(f.Name), ".json") || f.implausible() != nil {
			strangers = append(strangers, f.Name)
		}
		return nil
	}
	if err := r.unpack(in.path, r.task.Reader(file), 0, in.path != in.argument); err != nil {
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
func checkAgainstMeta(path string) error {
	stem, isJSON := strings.CutSuffix(strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zip"), ".json")
	if !isJSON {
		return nil
	}
	meta, err := readMeta(stem + ".meta")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s.meta: %w", stem, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return meta.Check(file)
}

func (r *importRun) importPlain(ctx context.Context, source *Source, argument string, f *File) error {
	path, err := filepath.Abs(argument)
	if err != nil {
		return err
	}
	key := sourcePath{source, path}
	if _, known := r.quiet[key]; !known {
		if r.quiet[key], err = r.begin(ctx, key); err != nil {
			return err
		}
	}
	r.Quiet.All = r.quiet[key]
	return r.parse(ctx, source, f)
}

// begin reports whether a path is a baseline, and if so makes it stay one until it is loaded whole.
func (r *importRun) begin(ctx context.Context, key sourcePath) (bool, error) {
	state, err := r.state(ctx, key.source.baselineName())
	if err != nil {
		return false, err
	}
	if state.baseline == baselineDone {
		var unfinished bool
		err := r.DB.One(ctx, "SELECT count(*) > 0 FROM baseline_paths WHERE source = $1 AND path = $2", key.source.Name, key.path).Scan(&unfinished)
		return unfinished || r.forceBaseline, err
	}
	if _, err := r.DB.Exec(ctx, "INSERT INTO baseline_paths (source, path) VALUES ($1, $2) ON CONFLICT DO NOTHING", key.source.Name, key.path); err != nil {
		return false, fmt.Errorf("begin the baseline: %w", err)
	}
	return true, r.openBaseline(ctx, key.source)
}

func (r *importRun) finish(ctx context.Context, whole bool) error {
	if len(r.quiet) == 0 {
		return ctx.Err()
	}
	baseline := false
	for _, quiet := range r.quiet {
		baseline = baseline || quiet
	}
	if err := r.relink(ctx, baseline); err != nil || !whole {
		return err
	}
	noted := map[*Source]bool{}
	for key, quiet := range r.quiet {
		var err error
		if quiet {
			_, err = r.DB.Exec(ctx, "DELETE FROM baseline_paths WHERE source = $1 AND path = $2", key.source.Name, key.path)
		}
		if err == nil && !noted[key.source] {
			noted[key.source] = true
			err = errors.Join(r.closeBaseline(ctx, key.source), r.noteResult(ctx, key.source, r.newest[key.source], nil))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package feed

import (
	"context"
	"fmt"

	"vulnfeed/internal/store"
)

// importBaseline says which files of an import belong to a source's baseline.
type importBaseline struct {
	// first is set if the source's first load has not completed.
	first bool
	// unfinished holds the files that a first load began and did not get through.
	// Each stays a baseline until it has been loaded whole, whatever is loaded meanwhile.
	unfinished map[string]bool
}

func (b *importBaseline) covers(f inputFile) bool { return b.first || b.unfinished[f.absolute] }

func (r *importRun) baselineOf(ctx context.Context, source *Source) (*importBaseline, error) {
	if b := r.baselines[source]; b != nil {
		return b, nil
	}
	state, err := r.state(ctx, source.baselineName())
	if err != nil {
		return nil, err
	}
	b := &importBaseline{first: state.baseline != baselineDone, unfinished: map[string]bool{}}
	if b.first {
		r.Log.Info("this is the source's first load: it raises no alerts for CVEs published before they were subscribed to", "source", source.Name)
		rows := store.Bulk{Query: "INSERT INTO baseline_paths (source, path) VALUES ... ON CONFLICT DO NOTHING"}
		for _, f := range r.files {
			rows.Add(source.Name, f.absolute)
		}
		if err = r.DB.Write(ctx, func(tx *store.Tx) error { return tx.Insert(ctx, &rows) }); err == nil {
			err = r.openBaseline(ctx, source)
		}
	} else {
		err = r.DB.Each(ctx, func(row store.Row) error {
			var path string
			err := row.Scan(&path)
			b.unfinished[path] = true
			return err
		}, "SELECT path FROM baseline_paths WHERE source = $1", source.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: begin the baseline: %w", errStore, err)
	}
	r.baselines[source] = b
	return b, nil
}

// finish ends an import that was not interrupted.
func (r *importRun) finish(ctx context.Context) error {
	if len(r.baselines) == 0 {
		return nil
	}
	if err := r.relink(ctx, r.quietly); err != nil {
		return err
	}
	loaded := []string{}
	for _, f := range r.files {
		if f.failure == nil {
			loaded = append(loaded, f.absolute)
		}
	}
	for source := range r.baselines {
		_, err := r.DB.Exec(ctx, "DELETE FROM baseline_paths WHERE source = $1 AND path = ANY($2)", source.Name, loaded)
		if err == nil && r.whole() {
			err = r.closeBaseline(ctx, source)
		}
		if err == nil && r.whole() {
			// An import is a success of the source, and says nothing of how fetching it goes.
			err = r.update(ctx, source.Name, newerRecord+", last_success = $3", r.newest[source], store.Now())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

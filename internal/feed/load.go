package feed

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/vuln"
)

// Sizes of the steps of a load. They bound its memory, whatever the size of a file.
const (
	chunkRecords = 200
	chunkBytes   = 1 << 20
	queuedChunks = 16
	batchRecords = 2000
	batchBytes   = 4 << 20
)

// Load carries records from a parser to the catalogue. The parser only cuts a
// file up; its records are decoded on all cores, and stored in order, in batches.
type Load struct {
	*Feeds
	// Quiet applies to the records that are added from now on.
	Quiet catalog.Quiet

	source *Source
	next   *chunk
	queue  chan *chunk
	cores  chan struct{}
	failed chan struct{} // closed when storing has failed

	// live is set for a sync, where a file that is old or much too small is the source's fault.
	live     bool
	gathered map[*Source]Gatherer

	// These belong to the storing goroutine, except from a Flush to the next Add.
	err    error
	counts catalog.Counts
	newest map[*Source]time.Time
}

// Decoder decodes one record.
type Decoder func(raw []byte) (*vuln.Statement, error)

type record struct {
	where  string
	raw    []byte
	decode Decoder
}

type chunk struct {
	source  *Source
	quiet   catalog.Quiet
	records []record
	size    int

	decoded chan struct{}
	packed  []catalog.Packed
	skipped []error
	flushed chan struct{} // if set, closed once all up to here is stored
}

func (f *Feeds) newLoad(ctx context.Context) *Load {
	l := &Load{
		Feeds: f, queue: make(chan *chunk, queuedChunks), cores: make(chan struct{}, runtime.GOMAXPROCS(0)),
		failed: make(chan struct{}), newest: map[*Source]time.Time{}, gathered: map[*Source]Gatherer{},
	}
	go l.store(ctx)
	return l
}

// errStore marks a failure of the database, which no other file would escape.
var errStore = errors.New("store records")

// Add queues a record. where names its place, for the warning if it is broken.
func (l *Load) Add(where string, raw []byte, decode Decoder) error {
	if c := l.next; c != nil && (c.source != l.source || c.quiet != l.Quiet || len(c.records) >= chunkRecords || c.size >= chunkBytes) {
		if err := l.send(nil); err != nil {
			return err
		}
	}
	if l.next == nil {
		l.next = &chunk{source: l.source, quiet: l.Quiet}
	}
	l.next.records = append(l.next.records, record{where, raw, decode})
	l.next.size += len(raw)
	return nil
}

// Put queues a statement that is already decoded.
func (l *Load) Put(s *vuln.Statement) error {
	return l.Add(s.ID, nil, func([]byte) (*vuln.Statement, error) { return s, nil })
}

// Skip counts and names a broken record.
func (l *Load) Skip(where string, cause error) error {
	return l.Add(where, nil, func([]byte) (*vuln.Statement, error) { return nil, cause })
}

// Flush returns once every record added so far is stored.
func (l *Load) Flush() error {
	flushed := make(chan struct{})
	if err := l.send(flushed); err != nil {
		return err
	}
	select {
	case <-flushed:
		return nil
	case <-l.failed:
		return l.err
	}
}

// close stores what is left and ends the load.
func (l *Load) close() error {
	defer close(l.queue)
	return l.Flush()
}

func (l *Load) send(flushed chan struct{}) error {
	c := l.next
	if c == nil {
		c = &chunk{}
	}
	l.next, c.flushed, c.decoded = nil, flushed, make(chan struct{})
	l.cores <- struct{}{}
	go func() {
		c.decode()
		<-l.cores
	}()
	select {
	case l.queue <- c:
		return nil
	case <-l.failed:
		return l.err
	}
}

var anyID = regexp.MustCompile(`CVE-\d{4}-\d{4,}`)

func (c *chunk) decode() {
	defer close(c.decoded)
	for _, r := range c.records {
		var packed catalog.Packed
		s, err := r.decode(r.raw)
		if err == nil {
			packed, err = catalog.Pack(s)
		}
		if err == nil {
			c.packed = append(c.packed, packed)
		} else if id := anyID.Find(r.raw); id != nil {
			c.skipped = append(c.skipped, fmt.Errorf("%s (%s): %w", r.where, id, err))
		} else {
			c.skipped = append(c.skipped, fmt.Errorf("%s: %w", r.where, err))
		}
	}
	c.records = nil
}

func (l *Load) store(ctx context.Context) {
	var batch []catalog.Packed
	var last *chunk
	size, pacer := 0, l.DB.Pacer()
	save := func() error {
		if len(batch) == 0 {
			return nil
		}
		pacer.Rest()
		counts, err := l.Catalog.Save(ctx, batch, last.quiet)
		l.counts.Add(counts)
		batch, size = nil, 0
		return err
	}
	for c := range l.queue {
		<-c.decoded
		var err error
		if last != nil && (c.source != last.source || c.quiet != last.quiet) {
			err = save()
		}
		last, batch = c, append(batch, c.packed...)
		for _, p := range c.packed {
			size += p.Size()
			l.sawRecordOf(c.source, p.Modified)
		}
		for _, cause := range c.skipped {
			l.counts.Add(catalog.Counts{Records: 1, Skipped: 1})
			l.Log.Warn("skipped a broken record", "cause", cause)
		}
		if err == nil && (c.flushed != nil || len(batch) >= batchRecords || size >= batchBytes) {
			err = save()
		}
		if err != nil {
			l.err = fmt.Errorf("%w: %w", errStore, err)
			close(l.failed)
			return
		}
		if c.flushed != nil {
			close(c.flushed)
		}
	}
}

func (l *Load) sawRecordOf(source *Source, date time.Time) {
	if date.After(l.newest[source]) {
		l.newest[source] = date
	}
}

// parse reads one plain file of the given source.
func (l *Load) parse(ctx context.Context, source *Source, f *File) error {
	l.source, f.Load = source, l
	return source.Parse(ctx, f)
}

// relink lets what the load has taught reach the CVEs that came before it.
// Its depth grows with the load, so that a small one stays cheap.
func (l *Load) relink(ctx context.Context, baseline bool) error {
	open, err := l.anyBaselineOpen(ctx)
	if err == nil {
		_, err = l.Catalog.Relink(ctx, 2000+50*(l.counts.Created+l.counts.Updated), baseline || open)
	}
	return err
}

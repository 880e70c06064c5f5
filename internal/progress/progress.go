// Package progress shows long work: as a bar on a terminal, and as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// Display owns an output. What is written through it appears above the bars.
type Display struct {
	out      io.Writer
	terminal bool
	// Quiet is how long a task runs before it is first shown, and then the time between two plain lines.
	Quiet time.Duration

	mu    sync.Mutex
	bars  *mpb.Progress // nil while no bar is shown
	shown int
}

// New returns a display on out.
func New(out io.Writer) *Display {
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &Display{out: out, terminal: true, Quiet: 300 * time.Millisecond}
	}
	return &Display{out: out, Quiet: 2 * time.Second}
}

func (d *Display) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bars != nil {
		return d.bars.Write(p)
	}
	return d.out.Write(p)
}

// Task is one piece of long work. It belongs to one goroutine.
type Task struct {
	display     *Display
	label       string
	done, total int64
	last        time.Time
	bar         *mpb.Bar
	announced   bool
}

// Start begins a task of total units. A task of unknown size, or of a nil Display, is not shown.
func (d *Display) Start(label string, total int64) *Task {
	return &Task{display: d, label: label, total: total, last: time.Now()}
}

// Add notes that n more units are done.
func (t *Task) Add(n int64) {
	t.done = min(t.done+n, t.total)
	switch d := t.display; {
	case t.bar != nil:
		t.bar.SetCurrent(t.done)
	case d == nil || t.total <= 0 || t.done == t.total || time.Since(t.last) < d.Quiet:
	case d.terminal:
		t.show()
	default:
		t.line()
	}
}

func (t *Task) line() {
	fmt.Fprintf(t.display, "%s: %d%%\n", t.label, 100*t.done/t.total)
	t.last, t.announced = time.Now(), true
}

func (t *Task) show() {
	d := t.display
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shown++; d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(40))
	}
	t.bar = d.bars.AddBar(t.total, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(t.label+" ")), mpb.AppendDecorators(decor.Percentage()))
	t.bar.SetCurrent(t.done)
}

// End ends the task, done or not.
func (t *Task) End() {
	if t.announced && t.done == t.total {
		t.line()
	}
	if t.bar == nil {
		return
	}
	d := t.display
	d.mu.Lock()
	defer d.mu.Unlock()
	t.bar.Abort(true)
	if d.shown--; d.shown == 0 {
		d.bars.Wait()
		d.bars = nil
	}
}

// Reader counts the bytes read from r as units done.
func (t *Task) Reader(r io.Reader) io.Reader { return reader{r, t} }

type reader struct {
	io.Reader
	task *Task
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.task.Add(int64(n))
	return n, err
}

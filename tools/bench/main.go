// Bench measures the built program on real feeds. docs/performance.md has its method and its results.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kong"
)

type cli struct {
	Feeds    string `default:"../shared/data/nvd" type:"existingdir" help:"A folder laid out as NVD's feed folder."`
	Database string `help:"An empty PostgreSQL database to measure, in place of SQLite. It gets one run."`
	Runs     int    `default:"3" help:"How often each figure is measured. The median is shown."`

	Import importCmd `cmd:"" help:"Measure the import beside its floor."`
	Search searchCmd `cmd:"" help:"Measure searches over HTTP, beside plain SQL."`
}

// bench is a built program and a scratch folder.
type bench struct {
	*cli
	dir, binary string
}

func main() {
	var c cli
	command := kong.Parse(&c, kong.Name("bench"))
	if err := run(&c, command); err != nil {
		log.Fatal(err)
	}
}

func run(c *cli, command *kong.Context) error {
	dir, err := os.MkdirTemp("", "vulnfeed-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{c, dir, filepath.Join(dir, "vulnfeed.exe")}
	if out, err := exec.Command("go", "build", "-o", b.binary, "vulnfeed/cmd/vulnfeed").CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, out)
	}
	if c.Database != "" {
		c.Runs = 1
	}
	return command.Run(b)
}

// cost is what a run took.
type cost struct {
	time   time.Duration
	peakMB int64
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return int(a.time - b.time) })
	return costs[len(costs)/2]
}

// command is the program, on a data folder in the scratch folder.
func (b *bench) command(data string, args ...string) *exec.Cmd {
	return exec.Command(b.binary, append(args, "--data", filepath.Join(b.dir, data), "--database", b.Database)...)
}

// vulnfeed runs the program to its end.
func (b *bench) vulnfeed(data string, args ...string) (cost, error) {
	cmd := b.command(data, args...)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("vulnfeed %v: %w\n%s", args, err, out)
	}
	return cost{time.Since(start), peakMB(cmd.ProcessState)}, nil
}

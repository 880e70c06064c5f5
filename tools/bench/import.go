package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"vulnfeed/internal/store"
)

type importCmd struct {
	Copies []int `default:"1,4" help:"Also import the records as one file, this many times over (SQLite only)."`
}

func (c *importCmd) Run(b *bench) error {
	files, err := b.files()
	if err != nil {
		return err
	}
	var names []string
	costs := map[string][]cost{}
	measure := func(name string, run func() (cost, error)) {
		if err != nil {
			return
		}
		if costs[name] == nil {
			names = append(names, name)
		}
		var c cost
		c, err = run()
		costs[name] = append(costs[name], c)
	}
	for run := range b.Runs {
		load := func() (cost, error) { return b.vulnfeed(fmt.Sprint("run", run), "import", b.Feeds) }
		measure("First import", load)
		measure("Import of the same files again", load)
	}
	for _, copies := range c.Copies {
		if b.Database == "" && copies > 0 {
			measure(fmt.Sprintf("First import of one file with all records × %d", copies), func() (cost, error) {
				path, err := b.multiply(copies)
				if err != nil {
					return cost{}, err
				}
				return b.vulnfeed(fmt.Sprint("times", copies), "import", path)
			})
		}
	}
	for range b.Runs { // last, as it makes this process large
		measure("Floor", func() (cost, error) { return floor(files) })
	}
	if err != nil {
		return err
	}
	// The fastest floor, so that a slow moment cannot flatter the ratio.
	costs["Floor"] = []cost{slices.MinFunc(costs["Floor"], func(a, b cost) int { return cmp.Compare(a.time, b.time) })}
	fmt.Println("| | Time | × floor | Peak memory |\n|---|---|---|---|")
	for _, name := range names {
		c := median(costs[name])
		fmt.Printf("| %s | %.1f s | %.1f | %d MB |\n", name, c.time.Seconds(), c.time.Seconds()/median(costs["Floor"]).time.Seconds(), c.peakMB)
	}
	if info, err := os.Stat(filepath.Join(b.dir, "run0", store.FileName)); err == nil {
		fmt.Printf("\nThe database takes %d MB.\n", info.Size()>>20)
	}
	return nil
}

// Linkeval measures the linker against NVD's analysts. docs/linking.md has its method and its results.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"vulnfeed/internal/app"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

type cli struct {
	Paths  []string  `arg:"" optional:"" help:"Feed files and folders to load first."`
	Data   string    `placeholder:"DIR" help:"A data folder to use and to keep, in place of a temporary one."`
	Date   time.Time `format:"2006-01-02" default:"2024-07-01" help:"Learn from the records published before this day."`
	Until  time.Time `format:"2006-01-02" default:"9999-01-01" help:"Test on those published from --date until this day."`
	Misses bool      `help:"Also list each record that is not linked as NVD did."`
}

func main() {
	var c cli
	kong.Parse(&c, kong.Name("linkeval"))
	if err := c.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (c *cli) run(ctx context.Context) (err error) {
	if c.Data == "" {
		if c.Data, err = os.MkdirTemp("", "vulnfeed-linkeval-"); err != nil {
			return err
		}
		defer os.RemoveAll(c.Data)
	}
	a, err := app.Open(ctx, store.Config{Dir: c.Data}, os.Stderr)
	if err != nil {
		return err
	}
	defer a.Close()
	if len(c.Paths) > 0 {
		if _, err := a.Feeds.Import(ctx, c.Paths, true); err != nil {
			return err
		}
	}
	e := newEvaluation()
	err = catalog.EachRecord(ctx, a.DB.Querier, func(r *vuln.Record) {
		if r.Published.Before(c.Date) {
			e.learn(r)
		} else if r.Published.Before(c.Until) {
			e.hold(r)
		}
	})
	if err != nil {
		return err
	}
	if len(e.held) == 0 {
		return errors.New("no later record has both NVD's CPEs and the CNA's own list of products")
	}
	report(os.Stdout, e.judge(), c.Misses)
	return nil
}

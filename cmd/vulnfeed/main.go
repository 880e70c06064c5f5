// Vulnfeed tells people, at once and exactly once, when a CVE affects a product that they run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"vulnfeed/internal/account"
	"vulnfeed/internal/app"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
)

// The exit codes.
const (
	exitFailure   = 1
	exitWrongCall = 2
)

type cli struct {
	Data     string           `placeholder:"DIR" help:"Folder of the SQLite file and the key (default: ${data})."`
	Database string           `placeholder:"URL" help:"A postgres:// address, in place of SQLite."`
	Tiers    string           `placeholder:"FILE" help:"A JSON file with other numbers for the tiers."`
	JSON     bool             `help:"Print the result as JSON."`
	Version  kong.VersionFlag `env:"-" help:"Print the version."`

	Serve  serveCmd  `cmd:"" help:"Run the API, the feed sync and the deliveries."`
	Import importCmd `cmd:"" help:"Load feed files, archives and folders."`
	Sync   syncCmd   `cmd:"" help:"Fetch from the sources once, then exit."`
	Admin  adminCmd  `cmd:"" help:"Manage accounts, projects and tokens."`
}

// env is what a command runs with.
type env struct {
	ctx    context.Context
	config store.Config
	tiers  string
	json   bool
	stdin  io.Reader
	stdout io.Writer
	app    *app.App // nil until open is called
}

// open opens the installation. A command gets it as an argument, or calls this once its flags are known to be good.
func (e *env) open() (a *app.App, err error) {
	tiers := account.DefaultTiers()
	if e.tiers != "" {
		if tiers, err = readTiers(e.tiers); err != nil {
			return nil, fault.Field("tiers", "--tiers %s: %v", e.tiers, err)
		}
	}
	if e.app, err = app.Open(e.ctx, e.config, os.Stderr); err == nil {
		e.app.Accounts.Tiers = tiers
	}
	return e.app, err
}

func readTiers(path string) (account.Tiers, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return account.ReadTiers(file)
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	var c cli
	parser := kong.Must(&c, kong.Name("vulnfeed"), kong.DefaultEnvars("VULNFEED"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Description("Alerts when a CVE affects a product that you run."), kong.Vars{"data": defaultData(), "version": app.Version()})
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "vulnfeed: %v\nRun \"vulnfeed --help\" for the commands and flags.\n", err)
		return exitWrongCall
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if c.Data == "" {
		c.Data = defaultData()
	}
	e := &env{ctx: ctx, config: store.Config{Dir: c.Data, URL: c.Database}, tiers: c.Tiers, json: c.JSON, stdin: os.Stdin, stdout: os.Stdout}
	if err = command.BindToProvider(e.open); err == nil {
		err = command.Run(e)
	}
	if e.app != nil {
		err = errors.Join(err, e.app.Close())
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted: nothing is lost, and the same command will finish the work")
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, "vulnfeed:", line)
	}
	if fault.Is(err, fault.Invalid) {
		return exitWrongCall
	}
	return exitFailure
}

// defaultData is "vulnfeed" in the user's data folder, or in the current one for a user with no home.
func defaultData() string {
	base := os.Getenv("XDG_DATA_HOME")
	if home, err := os.UserHomeDir(); base == "" && err == nil {
		switch runtime.GOOS {
		case "windows":
			base = os.Getenv("LocalAppData")
		case "darwin":
			base = filepath.Join(home, "Library", "Application Support")
		default:
			base = filepath.Join(home, ".local", "share")
		}
	}
	return filepath.Join(base, "vulnfeed")
}

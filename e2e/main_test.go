// Package e2e runs the built program as a user would.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/store"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "vulnfeed-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "vulnfeed.exe")
	if out, err := exec.Command("go", "build", "-o", binary, "vulnfeed/cmd/vulnfeed").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build: %v\n%s", err, out))
	}
	m.Run()
}

// install is an installation, used through the command line.
type install struct {
	t      *testing.T
	config store.Config
	listen string
	server *exec.Cmd
	log    Buffer
}

func newInstall(t *testing.T, cfg store.Config) *install {
	t.Helper()
	i := &install{t: t, config: cfg}
	t.Cleanup(func() {
		if i.kill(); t.Failed() {
			t.Logf("the server's log:\n%s", &i.log)
		}
	})
	return i
}

func (i *install) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "VULNFEED_DATA="+i.config.Dir, "VULNFEED_DATABASE="+i.config.URL)
	return cmd
}

type result struct {
	stdout, stderr string
	code           int
}

func (i *install) run(stdin string, args ...string) result {
	i.t.Helper()
	cmd := i.command(args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		i.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// ask runs a command that must succeed, with --json.
func ask[T any](i *install, args ...string) (answer T) {
	i.t.Helper()
	r := i.run("", append(args, "--json")...)
	if r.code != 0 {
		i.t.Fatalf("vulnfeed %v: exit %d\n%s", args, r.code, r.stderr)
	}
	Must(i.t, json.Unmarshal([]byte(r.stdout), &answer))
	return answer
}

type created struct {
	ID                         int64
	Email, Tier, Prefix, Token string
}

// project makes an account, a project and a token, and returns a client of the server that was last started.
func (i *install) project() *Client {
	i.t.Helper()
	ask[created](i, "admin", "user", "create", "--email", "owner@example.org", "--tier", "enterprise")
	p := ask[created](i, "admin", "project", "create", "--owner", "owner@example.org", "--name", "Production")
	token := ask[created](i, "admin", "token", "create", "--project", fmt.Sprint(p.ID), "--name", "all",
		"--scope", "vulnerabilities:write", "subscriptions:write", "--scope", "alerts:write,integrations:write")
	return &Client{T: i.t, URL: "http://" + i.listen, Token: token.Token, ProjectID: p.ID}
}

// start starts the server, on the same address each time, with every source off but those in args.
func (i *install) start(args ...string) {
	i.t.Helper()
	if i.listen == "" {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		Must(i.t, err)
		i.listen = free.Addr().String()
		Must(i.t, free.Close())
	}
	i.server = i.command(append([]string{"serve", "--listen", i.listen, "--source", "all=off", "--rate-limits", "off", "--allow-targets", "127.0.0.0/8"}, args...)...)
	i.server.Stderr = &i.log
	Must(i.t, i.server.Start())
}

func (i *install) serve() {
	i.t.Helper()
	i.start()
	probe := &Client{T: i.t, URL: "http://" + i.listen}
	Eventually(i.t, "the server is ready", func() bool { return probe.Do("GET", "/readyz", nil).Status == 200 })
}

func (i *install) kill() {
	if i.server != nil {
		_ = i.server.Process.Kill()
		_ = i.server.Wait()
		i.server = nil
	}
}

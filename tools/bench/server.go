package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// server is the built program, serving.
type server struct {
	cmd        *exec.Cmd
	url, token string
	readyAfter time.Duration
}

func (b *bench) serve(data string) (*server, error) {
	s := &server{}
	for _, args := range []string{
		"user create --email bench@example.org",
		"project create --owner bench@example.org --name bench",
		"token create --project 1 --name bench --scope vulnerabilities:write,subscriptions:write",
	} {
		out, err := b.command(data, strings.Fields("admin "+args)...).Output()
		if err != nil {
			return nil, fmt.Errorf("admin %s: %w", args, err)
		}
		s.token = strings.TrimSpace(string(out))
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.url, s.cmd = "http://"+free.Addr().String(), b.command(data, "serve", "--offline", "--rate-limits", "off", "--listen", free.Addr().String())
	start := time.Now()
	if err := errors.Join(free.Close(), s.cmd.Start()); err != nil {
		return nil, err
	}
	for _, err = s.call("/readyz", ""); err != nil; _, err = s.call("/readyz", "") {
		if time.Sleep(20 * time.Millisecond); time.Since(start) > 2*time.Minute {
			return nil, errors.Join(err, s.stop())
		}
	}
	s.readyAfter = time.Since(start)
	return s, nil
}

func (s *server) stop() error {
	if err := s.cmd.Process.Kill(); err != nil {
		return err
	}
	_, err := s.cmd.Process.Wait()
	return err
}

// call sends a GET, or with a body a POST, and returns the reply.
func (s *server) call(path, body string) ([]byte, error) {
	request, err := http.NewRequest(map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""], s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, reply)
	}
	return reply, err
}

// count returns the length of a list.
func (s *server) count(path, body string) (int, error) {
	var list struct{ Count int }
	reply, err := s.call(path, body)
	if err == nil {
		err = json.Unmarshal(reply, &list)
	}
	return list.Count, err
}

// memoryMB reads a line of the process's status, such as VmRSS. It is 0 but on Linux.
func (s *server) memoryMB(line string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if m := regexp.MustCompile(line + `:\s*(\d+)`).FindSubmatch(status); m != nil {
		kB, _ := strconv.Atoi(string(m[1]))
		return kB >> 10
	}
	return 0
}

// latency is the median and the 99th percentile, in milliseconds.
type latency struct{ p50, p99 float64 }

// timeRuns times calls of run, one after the other, for as long as more reports true.
func timeRuns(more func(i int) bool, run func(i int) error) (latency, error) {
	var times []float64
	for i := 0; i == 0 || more(i); i++ {
		start := time.Now()
		if err := run(i); err != nil {
			return latency{}, err
		}
		times = append(times, time.Since(start).Seconds()*1000)
	}
	slices.Sort(times)
	return latency{times[len(times)/2], times[len(times)*99/100]}, nil
}

func times(n int) func(int) bool { return func(i int) bool { return i < n } }

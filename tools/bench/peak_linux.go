package main

import (
	"os"
	"syscall"
)

// peakMB is the most resident memory that a process had. Linux counts in what
// the parent had when it started the process, so measure while the parent is small.
func peakMB(p *os.ProcessState) int64 { return p.SysUsage().(*syscall.Rusage).Maxrss >> 10 }

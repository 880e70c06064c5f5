//go:build !linux

package main

import "os"

// peakMB is measured only on Linux.
func peakMB(*os.ProcessState) int64 { return 0 }

package main

import (
	"os"
	"syscall"
)

// peakMB is an upper bound: Linux starts a child's peak at its parent's size.
func peakMB(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// Waits in a system call and computes, each under known frames, on several goroutines.
package main

import (
	"runtime"
	"syscall"
	"time"
)

//go:noinline
func nap() {
	syscall.Nanosleep(&syscall.Timespec{Nsec: 20e6}, nil)
}

//go:noinline
func descend(depth int) {
	if depth > 1 {
		descend(depth - 1)
	} else {
		nap()
	}
}

//go:noinline
func count(n uint64) uint64 {
	for i := uint64(0); i < 1e6; i++ {
		n = n*31 + i
	}
	return n
}

//go:noinline
func compute() {
	for n := uint64(0); ; {
		n = count(n)
	}
}

func main() {
	runtime.GOMAXPROCS(2)
	go compute()
	for start := time.Now(); time.Since(start) < 600*time.Millisecond; {
		descend(3)
	}
}

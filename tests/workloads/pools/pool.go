// A lightly loaded pool of goroutines. One waits in a system call in the middle of its work.
package main

import (
	"fmt"
	"net"
	"syscall"
	"time"
)

//go:noinline
func waitDuringWork() {
	syscall.Nanosleep(&syscall.Timespec{Nsec: 10e6}, nil)
}

func main() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go listener.Accept()
	jobs := make(chan int)
	for i := 0; i < 4; i++ {
		go func() {
			for range jobs {
				for start := time.Now(); time.Since(start) < time.Millisecond; {
				}
				waitDuringWork()
			}
		}()
	}
	fmt.Println("ready")
	for range time.Tick(50 * time.Millisecond) {
		jobs <- 1
	}
}

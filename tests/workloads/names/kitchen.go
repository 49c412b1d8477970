// Sleeps in a system call, below a method and an inlined function.
package main

import "syscall"

type oven struct{ rounds int }

func rest() {
	syscall.Nanosleep(&syscall.Timespec{Nsec: 20000000}, nil) // call in rest
}

//go:noinline
func (o *oven) bake() {
	rest() // call in bake
	o.rounds++
}

func main() {
	for o := new(oven); o.rounds < 5; {
		o.bake()
	}
}

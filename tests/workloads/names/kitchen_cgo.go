// Built with kitchen.go, this has the system's linker make the program.
package main

// static int ready(void) { return 1; }
import "C"

func init() {
	C.ready()
}

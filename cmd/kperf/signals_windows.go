package main

import (
	"os"
	"syscall"
)

// endingSignals returns Ctrl-C, and what Go makes of a closing console, a logoff and a shutdown.
func endingSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

//go:build unix

package main

import (
	"os"
	"os/signal"
	"strings"

	"golang.org/x/sys/unix"
)

// endingSignals returns those that end a Go program when another process sends them, and SIGXCPU, which comes
// before the kill at a CPU limit. A real fault in this process still panics.
func endingSignals() (signals []os.Signal) {
	for name := range strings.FieldsSeq("INT TERM QUIT ABRT XCPU ILL TRAP BUS FPE SEGV SYS STKFLT EMT") {
		if number := unix.SignalNum("SIG" + name); number != 0 { // No system has them all.
			signals = append(signals, number)
		}
	}

	if !signal.Ignored(unix.SIGHUP) { // Under nohup it is ignored.
		signals = append(signals, unix.SIGHUP)
	}
	return signals
}

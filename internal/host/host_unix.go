//go:build unix

package host

import (
	"math"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Used returns the process's usage so far.
func Used() Usage {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return FromRusage(&usage)
}

// FromRusage converts the system's record of a process.
func FromRusage(usage *syscall.Rusage) Usage {
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	//nolint:unconvert // 32 bits on some systems
	return Usage{time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), unit * int64(usage.Maxrss)}
}

// FreeBytes returns the space left on the disk that holds path.
func FreeBytes(path string) (int64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}

// OpenFileLimit returns how many files and sockets the process may have open, if the system limits that.
func OpenFileLimit() (limit int, limited bool) {
	var limits syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limits)
	return int(min(limits.Cur, math.MaxInt32)), err == nil
}

// Detach keeps the terminal's Ctrl-C from a child, so that it serves until its parent has drained.
func Detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Freeze suspends a process, whose connections stay open.
func Freeze(process *os.Process) error { return process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process run on.
func Thaw(process *os.Process) error { return process.Signal(syscall.SIGCONT) }

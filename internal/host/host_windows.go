package host

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// Used returns the process's usage so far.
func Used() Usage {
	var created, exited, kernel, user windows.Filetime
	// A process may always ask about itself.
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	ticks := func(t windows.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return Usage{CPU: 100 * time.Duration(ticks(kernel)+ticks(user))}
}

// FreeBytes returns the space left on the disk that holds path.
func FreeBytes(path string) (int64, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return int64(free), err
}

// OpenFileLimit reports no limit, since Windows has none for a process's sockets.
func OpenFileLimit() (limit int, limited bool) { return 0, false }

// Detach keeps the terminal's Ctrl-C from a child, so that it serves until its parent has drained.
func Detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Freeze has no signal to send on Windows.
func Freeze(*os.Process) error { return errors.ErrUnsupported }

// Thaw has no signal to send on Windows.
func Thaw(*os.Process) error { return errors.ErrUnsupported }

package pace

import (
	"syscall"
	"time"
)

// timerSlack is how late a Go timer can be on an idle machine: the runtime waits in whole milliseconds.
const timerSlack = 1200 * time.Microsecond

// nap sleeps in the kernel. Its floor bounds the wake-ups of a fast schedule, which would cost more than its records.
func nap(d time.Duration) {
	length := syscall.NsecToTimespec(int64(max(d, 50*time.Microsecond)))
	_ = syscall.Nanosleep(&length, nil) // The caller sleeps again after a signal.
}

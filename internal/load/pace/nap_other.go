//go:build !linux

package pace

import "time"

// timerSlack is 0 where Go's own timers are finer than a millisecond.
const timerSlack = 0

func nap(d time.Duration) { time.Sleep(d) }

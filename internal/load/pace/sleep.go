package pace

import (
	"context"
	"time"

	"github.com/kperf/kperf/internal/wait"
)

// SleepUntil wakes as soon after a moment as it can, and reports false if ctx ended first.
// A sender that wakes late adds its lateness to latency from schedule.
func SleepUntil(ctx context.Context, moment time.Time) bool {
	if !wait.For(ctx, time.Until(moment)-timerSlack) {
		return false
	}
	napUntil(moment)
	return true
}

// SleepUntilRoused is like SleepUntil, but ends early on a signal. It may miss one in its last millisecond.
func SleepUntilRoused(moment time.Time, rouse <-chan struct{}) {
	if time.Until(moment) > timerSlack && Doze(moment.Add(-timerSlack), rouse) {
		return
	}
	napUntil(moment)
}

// Doze sleeps until about a moment, and misses no signal. It reports whether one ended it.
func Doze(moment time.Time, rouse <-chan struct{}) bool {
	select {
	case <-rouse:
		return true
	case <-time.After(time.Until(moment)):
		return false
	}
}

func napUntil(moment time.Time) {
	for left := time.Until(moment); left > 0; left = time.Until(moment) {
		nap(left)
	}
}

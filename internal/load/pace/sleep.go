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
	for left := time.Until(moment); left > 0; left = time.Until(moment) {
		nap(left)
	}
	return true
}

package pace

import (
	"context"
	"time"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// SleepUntil wakes as soon after a moment as it can, and reports false if ctx ended first.
// A sender that wakes late adds its lateness to latency from schedule.
func SleepUntil(ctx context.Context, moment time.Time) bool {
	if !Sleep(ctx, time.Until(moment)-timerSlack) {
		return false
	}
	for left := time.Until(moment); left > 0; left = time.Until(moment) {
		nap(left)
	}
	return true
}

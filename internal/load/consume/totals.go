package consume

import (
	"time"

	"github.com/kperf/kperf/internal/load/traffic"
)

// Totals is what all groups have read.
type Totals struct {
	Records, Bytes       int64     // read in the measurement
	AllRecords, AllBytes int64     // read in the warm-up and the measurement
	Start, LastRecord    time.Time // of the measurement; zero before it
	SlowestGroup         int64     // the fewest records that any group has claimed towards Limits.Records
	Reread               bool      // a member reached Spec.RereadFrom and went back
	RanOut               bool      // a share group reached it, and cannot go back
	Lag                  int64     // the largest consumer lag seen in one partition
}

// Totals returns the counts so far.
func (c *Consumers) Totals() Totals {
	var sum Totals
	for i, g := range c.Groups {
		g.mu.Lock()
		sum.Records += g.records
		sum.Bytes += g.bytes
		sum.AllRecords += g.allRecords
		sum.AllBytes += g.allBytes
		sum.Reread = sum.Reread || g.reread
		sum.RanOut = sum.RanOut || g.ranOut()
		sum.Lag = max(sum.Lag, g.lag)

		startedEarlier := !g.start.IsZero() && g.start.Before(sum.Start)
		if sum.Start.IsZero() || startedEarlier {
			sum.Start = g.start
		}
		if g.lastMeasured.After(sum.LastRecord) {
			sum.LastRecord = g.lastMeasured
		}
		if i == 0 || g.claimed < sum.SlowestGroup {
			sum.SlowestGroup = g.claimed
		}
		g.mu.Unlock()
	}
	return sum
}

// Unread counts the offsets between what the groups have counted and the given ends.
func (c *Consumers) Unread(ends []int64) (count int64) {
	for _, g := range c.Groups {
		count += g.shares.unread(ends)
	}
	for _, m := range c.members() {
		m.mu.Lock()
		for slot, cursor := range m.cursors {
			count += max(0, ends[slot]-cursor.counted)
		}
		m.mu.Unlock()
	}
	return count
}

// Traffic returns what was fetched in the measurement. That includes what was fetched ahead and never counted.
// Where the warm-up had fetched all that was measured, its batches stand in.
func (c *Consumers) Traffic() traffic.Totals {
	measured := c.traffic.Totals()
	if warmup := c.warmupTraffic.Load(); warmup != nil && measured.Batches == 0 && c.Totals().Records > 0 {
		return warmup.WithoutRequests()
	}
	return measured
}

package consume

import (
	"time"

	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/wait"
)

// account is what a group has read. It is guarded by the group's lock.
type account struct {
	start                  time.Time // of the measurement; zero during the warm-up
	lastRead, lastMeasured time.Time
	claimed                int64 // towards Limits.Records
	inProgress             int   // claims not yet credited
	records, bytes         int64
	allRecords, allBytes   int64
	reread                 bool
	lag                    int64
}

// claim is leave to count some records.
type claim struct {
	records  int64
	measured bool
}

// claim asks to count up to n records, and is told how many: fewer at the end of the warm-up, none once
// the group is done. Members claim before they count, so a group stops at exactly its limit.
func (g *Group) claim(n int64) claim {
	limits, now := &g.consumers.limits, time.Now()
	for _, rate := range limits.Rates {
		n = min(n, 1+int64(rate.Records(1000)/100)) // small steps keep a throttled reader even
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.start.IsZero() && now.Sub(g.consumers.began) >= limits.Warmup && g.claimed >= limits.WarmupRecords {
		g.start = now
		g.consumers.measure()
	}
	switch {
	case g.done(now):
		return claim{}
	case g.start.IsZero() && g.claimed >= limits.WarmupRecords: // a warm-up by time is extra
		g.inProgress++
		return claim{records: n}
	case g.start.IsZero():
		n = min(n, limits.WarmupRecords-g.claimed)
	case limits.Records > 0:
		n = min(n, limits.Records-g.claimed)
	}
	g.claimed += n
	g.inProgress++
	return claim{n, !g.start.IsZero()}
}

// credit ends a claim with what was counted, after holding the member back to any throttle.
func (g *Group) credit(m *member, c claim, records, bytes int64) {
	g.mu.Lock()
	g.allRecords, g.allBytes = g.allRecords+records, g.allBytes+bytes
	if c.measured {
		g.records, g.bytes, m.records = g.records+records, g.bytes+bytes, m.records+records
	}
	// The measurement has a schedule of its own, or it would make up for a slow warm-up.
	since, readRecords, readBytes := g.consumers.began, g.allRecords, g.allBytes
	if c.measured {
		since, readRecords, readBytes = g.start, g.records, g.bytes
	}
	var earliest time.Duration
	for _, rate := range g.consumers.limits.Rates {
		amount := readRecords
		if rate.InBytes {
			amount = readBytes
		}
		earliest = max(earliest, pace.Schedule{From: rate.PerSecond}.Due(amount))
	}
	if earliest > 0 {
		g.mu.Unlock()
		wait.For(m.reading, time.Until(since.Add(earliest)))
		g.mu.Lock()
	}
	g.inProgress--
	if g.lastRead = time.Now(); c.measured && records > 0 {
		g.lastMeasured = g.lastRead
	}
	g.mu.Unlock()
}

// note records what a member saw beside records.
func (g *Group) note(lag int64, reread bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lag, g.reread = max(g.lag, lag), g.reread || reread
}

func (g *Group) done(now time.Time) bool {
	limits := &g.consumers.limits
	return limits.Records > 0 && g.claimed >= limits.Records ||
		limits.Duration > 0 && !g.start.IsZero() && now.Sub(g.start) >= limits.Duration
}

func (g *Group) state(now time.Time) (done, idle bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inProgress > 0 {
		return false, false
	}
	done = g.done(now)
	return done, !done && min(now.Sub(g.lastRead), now.Sub(g.consumers.began)) >= g.consumers.spec.Timeout
}

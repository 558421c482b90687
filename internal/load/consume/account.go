package consume

import (
	"time"

	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/wait"
)

// account is what a group has read. It is guarded by the group's lock.
type account struct {
	start                  time.Time // when the measurement began; zero during the warm-up
	lastRead, lastMeasured time.Time // when any claim was last credited, and when measured records were
	claimed                int64     // records that count towards Limits.Records
	inProgress             int       // claims not yet credited
	records, bytes         int64     // read in the measurement
	allRecords, allBytes   int64     // read in the warm-up and the measurement
	reread                 bool      // a member reached Spec.RereadFrom and went back
	lag                    int64     // the largest consumer lag seen in one partition
}

// claim is a group's permission for a member to count a number of records.
type claim struct {
	records  int64
	measured bool // the records belong to the measurement, and not to the warm-up
}

// claim asks to count up to n records. It grants fewer at the end of the warm-up or near a limit, and none
// once the group is done. Members claim before they count, so a group stops at exactly its limit.
// A claim that grants any records must be ended with credit.
func (g *Group) claim(n int64) claim {
	limits := &g.consumers.limits
	now := time.Now()

	// Small steps keep a throttled reader even.
	for _, rate := range limits.Rates {
		n = min(n, 1+int64(rate.Records(1000)/100))
	}

	g.mu.Lock()
	defer g.mu.Unlock()

	warmupRecordsRead := g.claimed >= limits.WarmupRecords
	if g.start.IsZero() && warmupRecordsRead && now.Sub(g.consumers.began) >= limits.Warmup {
		g.start = now
		g.consumers.measure()
	}

	warmingUp := g.start.IsZero()
	switch {
	case g.done(now):
		return claim{}
	case warmingUp && warmupRecordsRead:
		// What is read while only the warm-up's time remains does not count towards Limits.Records.
		g.inProgress++
		return claim{records: n}
	case warmingUp:
		n = min(n, limits.WarmupRecords-g.claimed)
	case limits.Records > 0:
		n = min(n, limits.Records-g.claimed)
	}

	g.claimed += n
	g.inProgress++
	return claim{records: n, measured: !warmingUp}
}

// credit ends a claim with what was counted, after holding the member back to any throttle.
func (g *Group) credit(m *member, c claim, records, bytes int64) {
	g.mu.Lock()
	g.allRecords += records
	g.allBytes += bytes
	if c.measured {
		g.records += records
		g.bytes += bytes
		m.records += records
		m.bytes += bytes
	}

	// The measurement has a schedule of its own, or it would make up for a slow warm-up.
	since := g.consumers.began
	readRecords, readBytes := g.allRecords, g.allBytes
	if c.measured {
		since = g.start
		readRecords, readBytes = g.records, g.bytes
	}

	// The member waits until the strictest rate allows what the group has read.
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
	g.lastRead = time.Now()
	if c.measured && records > 0 {
		g.lastMeasured = g.lastRead
	}
	g.mu.Unlock()
}

// note records the consumer lag that a member saw in a partition, and whether it went back to the start.
func (g *Group) note(lag int64, reread bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lag = max(g.lag, lag)
	g.reread = g.reread || reread
}

// done reports whether the group has reached its limit of records or of time. The caller holds its lock.
func (g *Group) done(now time.Time) bool {
	limits := &g.consumers.limits
	if limits.Records > 0 && g.claimed >= limits.Records {
		return true
	}
	return limits.Duration > 0 && !g.start.IsZero() && now.Sub(g.start) >= limits.Duration
}

// state reports whether the group has reached a limit, or else for how long it has read nothing.
// It is neither done nor silent while a claim is in progress.
func (g *Group) state(now time.Time) (done bool, silence time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()

	if g.inProgress > 0 {
		return false, 0
	}
	if g.done(now) || g.ranOut() {
		return true, 0
	}
	return false, min(now.Sub(g.lastRead), now.Sub(g.consumers.began))
}

package consume

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kperf/kperf/internal/kafka/topics"
)

// Reset is a jump from an offset that its partition does not have, as with Java's auto.offset.reset.
type Reset struct {
	Group     string
	Partition topics.Partition
	From, To  int64
	ToEnd     bool
	Truncated bool // a new leader said that its log parts from the old one's at To
}

// Resets returns the first reset of any group, and how many there were. It leaves out readers that retention
// overtook during the run and that went on at the log's start, which Expired tells of.
func (c *Consumers) Resets() (first Reset, count int) {
	c.expiring.Lock()
	defer c.expiring.Unlock()
	return c.firstReset, c.resets
}

// jump is where a member goes on after OFFSET_OUT_OF_RANGE, or after the batch engine has found a truncation.
type jump struct {
	to            int64
	expiredBefore int64 // the log start offset if the records up to it count as expired, or else 0
}

// findJump asks where a partition begins and ends. With Spec.FromLatest a member goes on at the end, and otherwise at
// the nearer edge: past the end the log was truncated, and going back to its start would count old records again.
func (m *member) findJump(slot int, from int64) (jump, error) {
	starts, err := topics.Offsets(m.reading, m.cl, m.spec.Layout, topics.Earliest)
	if err != nil {
		return jump{}, err
	}
	ends, err := topics.Offsets(m.reading, m.cl, m.spec.Layout, topics.Latest)
	if err != nil {
		return jump{}, err
	}
	logStart, end := starts[slot], ends[slot]

	m.mu.Lock()
	runStart := m.spec.Start[slot]
	m.mu.Unlock()
	overtaken := from >= runStart // as against an offset that was committed before the run

	var j jump
	switch {
	case logStart <= from && from <= end:
		return j, kerr.OffsetOutOfRange // The log has grown back, so the same fetch will do after a pause.
	case from > end:
		j = jump{to: end}
	case !m.spec.FromLatest && overtaken:
		return jump{to: logStart, expiredBefore: logStart}, nil
	case !m.spec.FromLatest:
		j = jump{to: logStart, expiredBefore: logStart}
	case overtaken:
		j = jump{to: end, expiredBefore: logStart}
	default:
		j = jump{to: max(runStart, logStart)} // What has come since the run began is new.
	}

	toEnd := m.spec.FromLatest || from > end
	m.group.consumers.noteReset(Reset{Group: m.group.Name, Partition: m.spec.Layout.Partitions[slot], From: from, To: j.to, ToEnd: toEnd})
	return j, nil
}

func (c *Consumers) noteReset(reset Reset) {
	c.expiring.Lock()
	defer c.expiring.Unlock()

	if c.resets == 0 {
		c.firstReset = reset
	}
	c.resets++
}

// rewind follows franz-go, which has gone back to where a new leader's log parts from the one that it read. The offsets
// from there on now hold other records.
func (m *member) rewind(slot int, from, to int64) {
	m.noteTruncation(slot, from, to)
	m.tellOfTruncation(slot, to)

	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.cursors[slot]; c != nil {
		c.counted = min(c.counted, to)
	}
}

func (m *member) noteTruncation(slot int, from, to int64) {
	m.group.consumers.noteReset(Reset{Group: m.group.Name, Partition: m.spec.Layout.Partitions[slot], From: from, To: to, Truncated: true})
}

func (m *member) tellOfTruncation(slot int, to int64) {
	if m.spec.Truncated != nil {
		m.spec.Truncated(m.group.number, slot, to)
	}
}

// land moves the count of a partition past a jump from an offset.
func (m *member) land(slot int, from int64, j jump) {
	if j.to < from {
		m.tellOfTruncation(slot, j.to)
	}
	m.passOver(slot, j.expiredBefore)
	m.advance(slot, j.to)
}

package consume

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/wait"
)

// A group has these times to form, on top of Spec.Timeout.
const (
	// joinAllowance covers group.initial.rebalance.delay.ms, which holds a new group back for 3 s by default.
	joinAllowance = 4 * time.Second

	// rebalanceAllowance is added for a group of several members. They hear of a rebalance only with their
	// next heartbeat, and the incremental protocols need several rounds.
	rebalanceAllowance = 30 * time.Second
)

// Group is one consumer group.
type Group struct {
	Name string

	number    int // index in Spec.Groups
	consumers *Consumers

	mu      sync.Mutex
	members []*member // oldest first, including those that left
	joinErr error     // the latest error of any member's group management
	settled int32     // the generation in which the group last formed
	account
}

// Member is what one member owns and has read.
type Member struct {
	Group      string
	Number     int // from 1, in order of joining
	Left       bool
	Partitions []topics.Partition
	Records    int64
}

// Add starts one more member.
func (g *Group) Add(ctx context.Context) error {
	m, err := newMember(ctx, g)
	if m != nil {
		g.mu.Lock()
		g.members = append(g.members, m)
		g.mu.Unlock()
	}
	return err
}

// RemoveOldest makes the longest-standing member commit and leave.
func (g *Group) RemoveOldest() {
	m := g.present()[0]
	m.finish()
	m.leave()

	g.mu.Lock()
	m.left = true
	g.mu.Unlock()
}

// present returns the members that have not left, oldest first.
func (g *Group) present() []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m.left })
}

// Members describes everyone who has been a member.
func (g *Group) Members() []Member {
	g.mu.Lock()
	members := slices.Clone(g.members)
	described := make([]Member, len(members))
	for i, m := range members {
		described[i] = Member{Group: g.Name, Number: i + 1, Left: m.left, Records: m.records}
	}
	g.mu.Unlock()

	layout := g.consumers.spec.Layout
	for i, m := range members {
		m.mu.Lock()
		for _, slot := range slices.Sorted(maps.Keys(m.cursors)) {
			described[i].Partitions = append(described[i].Partitions, layout.Partitions[slot])
		}
		m.mu.Unlock()
	}
	return described
}

// AwaitFormed returns once the partitions are shared out among the present members.
// Without this wait the first member would read everything before the others had joined.
func (g *Group) AwaitFormed(ctx context.Context) error {
	patience := g.consumers.spec.Timeout + joinAllowance
	if len(g.Members()) > 1 || g.consumers.spec.Shared {
		patience += rebalanceAllowance
	}

	deadline := time.Now().Add(patience)
	for !g.formed() {
		if !wait.For(ctx, 2*time.Millisecond) || g.consumers.Err() != nil {
			return cmp.Or(g.consumers.Err(), ctx.Err())
		}

		if time.Now().After(deadline) {
			g.mu.Lock()
			defer g.mu.Unlock()
			cause := cmp.Or(g.joinErr, context.DeadlineExceeded)
			return fmt.Errorf("the consumers never joined group %s in %v: %w", g.Name, patience, cause)
		}
	}
	return nil
}

// formed reports whether a rebalance has ended with every partition assigned. It needs a new generation each
// time, because when an idle member leaves, the old assignment looks whole until the rebalance begins.
func (g *Group) formed() bool {
	members := g.present()

	var generation int32
	generations := map[int32]bool{}
	assigned := 0 // partitions that have an owner
	busy := 0     // members that own a partition
	for _, m := range members {
		_, generation = m.cl.GroupMetadata()
		if generation <= g.settled {
			return false
		}

		m.mu.Lock()
		generations[generation] = true
		assigned += len(m.owned)
		if len(m.owned) > 0 {
			busy++
		}
		m.mu.Unlock()
	}

	// What members outside kperf own is unknown, so in a shared group it is enough to have joined.
	if g.consumers.spec.Shared {
		return true
	}

	all, widest := 0, 0
	for _, topic := range g.consumers.spec.Layout.Topics {
		all += topic.Partitions
		widest = max(widest, topic.Partitions)
	}

	// The range assignor shares out each topic alone, so it leaves members beyond the widest topic idle.
	spread := busy >= min(len(members), widest)
	if len(generations) > 1 || assigned != all || !spread {
		return false
	}

	g.settled = generation
	return true
}

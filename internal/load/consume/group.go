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

// Time to form, beside the timeout. A broker holds a new group back for 3 s by default. In a group of several,
// members hear of a rebalance only with their next heartbeat, and the incremental protocols need several rounds.
const joinAllowance, rebalanceAllowance = 4 * time.Second, 30 * time.Second

// Group is one consumer group.
type Group struct {
	Name string

	number    int
	consumers *Consumers

	mu      sync.Mutex
	members []*member // oldest first, including those that left
	joinErr error     // the latest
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
	for i, m := range members {
		m.mu.Lock()
		for _, slot := range slices.Sorted(maps.Keys(m.cursors)) {
			described[i].Partitions = append(described[i].Partitions, g.consumers.spec.Layout.Partitions[slot])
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
	for deadline := time.Now().Add(patience); !g.formed(); {
		if !wait.For(ctx, 2*time.Millisecond) || g.consumers.Err() != nil {
			return cmp.Or(g.consumers.Err(), ctx.Err())
		}
		if time.Now().After(deadline) {
			g.mu.Lock()
			defer g.mu.Unlock()
			return fmt.Errorf("the consumers never joined group %s in %v: %w", g.Name, patience,
				cmp.Or(g.joinErr, context.DeadlineExceeded))
		}
	}
	return nil
}

// formed needs a new generation each time: when an idle member leaves, the old shares look whole until the rebalance begins.
func (g *Group) formed() bool {
	members, generation := g.present(), int32(0)
	generations, assigned, busy := map[int32]bool{}, 0, 0
	for _, m := range members {
		if _, generation = m.cl.GroupMetadata(); generation <= g.settled {
			return false
		}
		m.mu.Lock()
		generations[generation], assigned, busy = true, assigned+len(m.owned), busy+min(len(m.owned), 1)
		m.mu.Unlock()
	}
	if g.consumers.spec.Shared {
		return true
	}
	all, widest := 0, 0
	for _, topic := range g.consumers.spec.Layout.Topics {
		all, widest = all+topic.Partitions, max(widest, topic.Partitions)
	}
	if len(generations) > 1 || assigned != all || busy < min(len(members), widest) {
		return false
	}
	g.settled = generation
	return true
}

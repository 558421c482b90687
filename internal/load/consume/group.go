package consume

import (
	"context"
	"slices"
	"sync"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/ranges"
)

// Group is one consumer group.
type Group struct {
	Name string

	scope     topics.Scope
	number    int // its place among the groups that have the same scope
	consumers *Consumers
	roster    roster
	places    places
	shares    shares

	mu      sync.Mutex
	members []*member // oldest first, including those that left
	joinErr error     // the latest error of any member's group management
	settled int32     // the generation in which the group last formed
	account
}

func newGroup(c *Consumers, index int) *Group {
	scope, number := c.spec.Layout.Deal(index, c.spec.PerTopic)
	return &Group{
		Name:      c.spec.Groups[index],
		scope:     scope,
		number:    number,
		consumers: c,
		roster:    roster{ours: map[string]bool{}},
		places:    places{bySlot: map[int]place{}},
		shares:    shares{finished: map[int]*ranges.Set{}, acquired: map[int]*ranges.Set{}, floors: map[int]int64{}},
	}
}

// Member is what one member owns and has read.
type Member struct {
	Group      string
	Number     int // from 1, in order of joining
	Left       bool
	Partitions []topics.Partition
	Records    int64
	Bytes      int64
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
		described[i] = Member{Group: g.Name, Number: i + 1, Left: m.left, Records: m.records, Bytes: m.bytes}
	}
	g.mu.Unlock()

	layout := g.consumers.spec.Layout
	for i, m := range members {
		for _, slot := range m.slots() {
			described[i].Partitions = append(described[i].Partitions, layout.Partitions[slot])
		}
	}
	return described
}

// slots returns the member's partitions that are in the layout, in order.
func (m *member) slots() (slots []int) {
	m.mu.Lock()
	defer m.mu.Unlock()

	for partition := range m.owned {
		if slot := m.spec.Layout.Slot(partition.topic, partition.id); slot >= 0 {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots
}

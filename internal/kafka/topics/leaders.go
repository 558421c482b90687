package topics

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/wait"
)

// metadataLag is how long one broker may take to learn of leaders that another already knows.
const metadataLag = 10 * time.Second

// Leadership is who led each partition at one moment. It is never changed.
type Leadership struct {
	// Of holds the leader of each slot, or -1 if none was ever known.
	Of []int32
	// Epochs holds the leader epoch of each slot, or -1 if the cluster gives none.
	Epochs []int32
	// Slots holds the slots that each broker leads.
	Slots map[int32][]int
	// Brokers lists the brokers that lead something, in order.
	Brokers []int32
	// Addresses holds the address of each broker. One that is down keeps its last address.
	Addresses map[int32]string

	asked time.Time
}

// Leaders follows leadership for the engines that route their own requests.
type Leaders struct {
	layout     *Layout
	current    atomic.Pointer[Leadership]
	refreshing sync.Mutex
}

// FollowLeaders starts from the cluster's present leaders.
func FollowLeaders(ctx context.Context, cl *kgo.Client, layout *Layout) (*Leaders, error) {
	l := &Leaders{layout: layout}
	l.current.Store(&Leadership{
		Of:        slices.Repeat([]int32{-1}, len(layout.Partitions)),
		Epochs:    slices.Repeat([]int32{-1}, len(layout.Partitions)),
		Addresses: map[int32]string{},
	})

	// The broker that is asked may not have heard of a new topic yet.
	deadline := time.Now().Add(metadataLag)
	err := l.ask(ctx, cl)
	for err == nil && slices.Contains(l.Current().Of, -1) && time.Now().Before(deadline) && wait.For(ctx, 50*time.Millisecond) {
		err = l.ask(ctx, cl)
	}

	if err == nil && len(l.Current().Brokers) == 0 {
		err = errors.New("no partition has a leader")
	}
	return l, err
}

// Current returns the last known leadership.
func (l *Leaders) Current() *Leadership { return l.current.Load() }

// Refresh asks again, unless the answer is younger than maxAge or someone is asking.
// A failure keeps the old answer, and the caller's next error brings it here again.
func (l *Leaders) Refresh(ctx context.Context, cl *kgo.Client, maxAge time.Duration) {
	if time.Since(l.Current().asked) < maxAge {
		return
	}

	if !l.refreshing.TryLock() {
		return
	}
	defer l.refreshing.Unlock()

	// The broker that is asked may be the one that froze, so the wait is short.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = l.ask(ctx, cl)
}

// ask replaces the current leadership with what the cluster says now.
func (l *Leaders) ask(ctx context.Context, cl *kgo.Client) error {
	response, err := Metadata(ctx, cl, l.layout.Names())
	if err != nil {
		return err
	}

	last := l.Current()
	next := &Leadership{
		Of:        slices.Clone(last.Of),
		Epochs:    slices.Clone(last.Epochs),
		Slots:     map[int32][]int{},
		Addresses: maps.Clone(last.Addresses),
		asked:     time.Now(),
	}

	for _, broker := range response.Brokers {
		next.Addresses[broker.NodeID] = net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
	}

	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			// A partition between leaders stays with its last one, whose errors keep the retries going.
			slot := l.layout.Slot(*topic.Topic, partition.Partition)
			if slot >= 0 && partition.Leader >= 0 {
				next.Of[slot] = partition.Leader
				next.Epochs[slot] = partition.LeaderEpoch
			}
		}
	}

	for slot, broker := range next.Of {
		if broker >= 0 {
			next.Slots[broker] = append(next.Slots[broker], slot)
		}
	}
	next.Brokers = slices.Sorted(maps.Keys(next.Slots))

	l.current.Store(next)
	return nil
}

package run

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/run/disruption"
)

const (
	lookEvery = time.Second
	// lookTimeout is short, because the broker that is asked may be the one that froze.
	lookTimeout = 2 * time.Second
	// mostWatched keeps the answer small. Topics are watched until they have this many partitions together.
	mostWatched = 1000
)

// clusterWatcher is the probe that notices brokers that go or return, leaders that move and changes of the ISR.
type clusterWatcher struct {
	timeline *timeline

	mu      sync.Mutex
	tracker disruption.Tracker
	views   []*view // asked in turn; there are several only if workloads may not see each other's topics
	looks   int
	next    time.Time
}

// view asks for the metadata of some topics. It stays with one broker for as long as that answers, because two brokers
// may differ for a moment, which would look like a change and its reversal.
type view struct {
	client *kgo.Client
	topics []string // nil for all
	asked  int      // an index of the client's brokers
}

func (v *view) look(ctx context.Context) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()

	brokers := append(v.client.DiscoveredBrokers(), v.client.SeedBrokers()...)
	answer, err := topics.Metadata(ctx, brokers[v.asked%len(brokers)], v.topics)
	if err != nil {
		v.asked++
	}
	return answer, err
}

func (r *run) startWatchingCluster(ctx context.Context) {
	r.watcher = &clusterWatcher{timeline: &r.timeline}
	unseen := r.topicsToWatch()

	for _, w := range r.workloads {
		if !slices.ContainsFunc(w.layout.Names(), func(name string) bool { return slices.Contains(unseen, name) }) {
			continue
		}

		// An answer that is slow to come must not hold up the pings, so the view has connections of its own.
		cl, err := w.client.New()
		if err != nil {
			continue
		}
		r.clock.afterStop(cl.Close)

		seen := r.watcher.addView(ctx, cl, unseen)
		unseen = slices.DeleteFunc(unseen, func(name string) bool { return slices.Contains(seen, name) })
	}

	r.watcher.next = time.Now().Add(lookEvery)
	r.clock.plugIn(r.watcher)
}

// topicsToWatch takes the first topic of every workload before the second of any.
func (r *run) topicsToWatch() (names []string) {
	var layouts []*topics.Layout
	for _, w := range r.workloads {
		layouts = append(layouts, w.layout)
	}

	partitions := 0
	for rank := 0; len(layouts) > 0; rank++ {
		for _, layout := range layouts {
			if topic := layout.Topics[rank]; partitions < mostWatched && !slices.Contains(names, topic.Name) {
				names = append(names, topic.Name)
				partitions += topic.Partitions
			}
		}
		layouts = slices.DeleteFunc(layouts, func(layout *topics.Layout) bool { return len(layout.Topics) == rank+1 })
	}
	return names
}

// addView takes the first look at those of the topics that a client may see, and returns their names.
func (c *clusterWatcher) addView(ctx context.Context, cl *kgo.Client, names []string) (seen []string) {
	answer, err := topics.Metadata(ctx, cl, names)
	if err != nil {
		return nil
	}

	for _, topic := range answer.Topics {
		if len(topic.Partitions) > 0 {
			seen = append(seen, *topic.Topic)
		}
	}

	if len(seen) > 0 {
		c.tracker.Observe(time.Now(), answer)
		c.views = append(c.views, &view{client: cl, topics: seen})
	}
	return seen
}

func (c *clusterWatcher) sample(ctx context.Context, _ time.Time) {
	c.mu.Lock()
	due := !time.Now().Before(c.next)
	c.mu.Unlock()

	if due {
		c.look(ctx)
	}
}

// lookNow is for a drill, so that a short absence does not fall between two looks. The broker that was being asked
// may be the one that has gone.
func (c *clusterWatcher) lookNow(ctx context.Context) {
	const mostTries = 4
	for range mostTries {
		if c.look(ctx) {
			return
		}
	}
}

// look asks once, and notes what has changed.
func (c *clusterWatcher) look(ctx context.Context) (answered bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	// The next look is due a little early, so that it comes on the tick a second from now.
	c.next = time.Now().Add(lookEvery - tickLength/2)

	var changes []disruption.Event
	if len(c.views) > 0 {
		c.looks++
		answer, err := c.views[c.looks%len(c.views)].look(ctx)
		answered = err == nil
		if answered {
			changes = c.tracker.Observe(time.Now(), answer)
		}
	}

	c.timeline.note(changes...)
	return answered
}

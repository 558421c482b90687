package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/ranges"
	"github.com/kperf/kperf/internal/load/traffic"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

// Spec is what to read, and how.
type Spec struct {
	Client   *client.Config
	Layout   *topics.Layout
	Leaders  *topics.Leaders
	Groups   []string
	PerTopic bool // each group reads one topic
	Members  int  // in each group
	Open     bool // other processes may know the groups' names, and so be members too
	Timed    bool // the reading ends after a duration
	Primed   bool // share groups fetch before their release, and drop what they get
	Batch    bool // use the batch engine

	Start      []int64 // by slot: where a group with no committed offset starts
	SkipOlder  bool    // start there even if an earlier offset is committed
	FromLatest bool    // go on at the end of a partition that lacks the offset asked for
	RereadFrom []int64 // by slot: on reaching these offsets go back to Start; nil to read on

	Timeout    time.Duration // how long a group may read nothing, and how long it may take to join
	Processing time.Duration // simulated work for each record

	Notify func(message string) // is told of long waits

	// The next four are given a group's place among those that read the same topics.
	//
	// Inspect, if set, sees every record, transaction markers included, and says how many of them and how
	// many bytes count. It needs the client engine.
	Inspect func(group, slot int, records []*kgo.Record, at time.Time) (count, bytes int64)
	// InspectBatch does the same under the batch engine. A batch counts whole, so it cannot go with a limit of records.
	InspectBatch func(group int, arrival verify.Arrival, decompressor kgo.Decompressor) (verify.Counted, error)
	// Truncated, if set, is told when a group goes back to an offset because the log was cut back to it.
	Truncated func(group, slot int, offset int64)
	// Accepted, if set, is told whether a broker took a share group's acceptance of the offsets from one up to another.
	Accepted func(group, slot int, from, to int64, taken bool)
}

// Limits end and throttle each group's reading. Zero is no limit.
type Limits struct {
	Records, WarmupRecords int64
	Duration, Warmup       time.Duration
	Rates                  []units.Rate
}

// Consumers are groups that have formed, and that read once released.
type Consumers struct {
	Groups   []*Group
	JoinTime time.Duration

	spec     Spec
	limits   Limits
	traffic  *traffic.Meter
	released chan struct{} // closed by Release
	began    time.Time     // when Release was called
	measure  func()        // called when a group's warm-up ends

	started      chan struct{} // closed when the members begin to fetch: on Release, or earlier to skip records
	startReading func()
	admin        *kgo.Client // only for share groups

	reading context.Context         // ends when reading is stopped or fails
	fail    context.CancelCauseFunc // ends reading
	hurry   context.CancelFunc      // ends slow
	slow    context.Context         // ends when processing time is no longer spent

	expiring   sync.Mutex
	expired    []ranges.Set // by slot
	firstReset Reset
	resets     int

	refusals      refusals
	warmupTraffic atomic.Pointer[traffic.Totals] // set when the measurement begins

	committing sync.Mutex
	commits    Commits
}

// Join forms the groups and opens their connections. Nothing is fetched before Release.
func Join(ctx context.Context, spec Spec) (*Consumers, error) {
	fetch := kmsg.Fetch
	if spec.Shares() {
		fetch = kmsg.ShareFetch
	}

	c := &Consumers{
		spec:     spec,
		traffic:  traffic.NewMeter(fetch, spec.Layout),
		released: make(chan struct{}),
		started:  make(chan struct{}),
		expired:  make([]ranges.Set, len(spec.Layout.Partitions)),
	}
	c.reading, c.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	c.slow, c.hurry = context.WithCancel(c.reading)
	c.startReading = sync.OnceFunc(func() { close(c.started) })

	began := time.Now()
	for number := range spec.Groups {
		c.Groups = append(c.Groups, newGroup(c, number))
	}
	if spec.Shares() {
		if err := c.prepareShares(ctx); err != nil {
			c.Close()
			return nil, err
		}
	}

	// Every member starts before any group is waited for, so that the groups form at the same time.
	err := c.startMembers(ctx)
	for _, g := range c.Groups {
		if err == nil {
			err = g.AwaitFormed(ctx)
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}

	if spec.Primed {
		c.prime(ctx)
	}

	c.JoinTime = time.Since(began)
	return c, nil
}

// startMembers starts the members of all groups. One that has not connected in time does so when it reads.
func (c *Consumers) startMembers(ctx context.Context) error {
	const groupsAtOnce, patience = 32, time.Minute

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	var starting errgroup.Group
	starting.SetLimit(groupsAtOnce)
	for _, g := range c.Groups {
		starting.Go(func() (err error) {
			for range c.spec.Members {
				addErr := g.Add(ctx)
				err = cmp.Or(err, addErr)
			}

			if c.spec.Open && c.spec.Client.Consumer.Protocol != client.Classic {
				go g.followRoster()
			}
			return err
		})
	}
	return starting.Wait()
}

// Release lets the groups read. It calls measuring once, when the first of them ends its warm-up.
func (c *Consumers) Release(limits Limits, measuring func()) {
	c.limits = limits
	c.began = time.Now()
	c.refusals.forgetRetriable()
	c.measure = sync.OnceFunc(func() {
		c.warmupTraffic.Store(new(c.traffic.Totals()))
		c.traffic.Reset()
		measuring()
	})

	if limits.Warmup == 0 && limits.WarmupRecords == 0 {
		c.Restart()
	}
	close(c.released)
	c.startReading()
}

// Restart begins the measurement now, for a caller that runs the warm-up itself.
func (c *Consumers) Restart() {
	c.measure()
	c.traffic.Reset()

	now := time.Now()
	for _, g := range c.Groups {
		g.mu.Lock()
		g.start = now
		g.mu.Unlock()
	}
}

// Wait returns when every group has reached a limit or has idled for the timeout, and reports whether any
// idled. It returns false as soon as reading fails or ctx ends.
func (c *Consumers) Wait(ctx context.Context) (idled bool) {
	for c.Err() == nil && wait.For(ctx, 2*time.Millisecond) {
		var anyIdle, anyBusy bool
		for _, g := range c.Groups {
			done, silence := g.state(time.Now())
			idle := silence >= c.spec.Timeout
			if idle && !g.awaitsShare(silence) {
				anyIdle = true
			} else if !done {
				anyBusy = true
			}
		}

		if !anyBusy {
			return anyIdle
		}
	}
	return false
}

// Hurry stops spending processing time.
func (c *Consumers) Hurry() { c.hurry() }

// errClosed is the cause with which Stop ends the reading. It is not a failure.
var errClosed = errors.New("closed")

// Err returns the error that ended the reading, if any.
func (c *Consumers) Err() error {
	err := context.Cause(c.reading)
	if errors.Is(err, errClosed) {
		return nil
	}
	return err
}

func (c *Consumers) members() (all []*member) {
	for _, g := range c.Groups {
		all = slices.Concat(all, g.present())
	}
	return all
}

// onAllMembers runs a step for all present members at the same time, and waits until each is through it.
func (c *Consumers) onAllMembers(step func(*member)) {
	var all sync.WaitGroup
	for _, m := range c.members() {
		all.Go(func() { step(m) })
	}
	all.Wait()
}

func (c *Consumers) failFetch(topic string, err error) { c.failReading(topic, kmsg.Fetch, err) }

func (c *Consumers) failReading(topic string, request kmsg.Key, err error) {
	c.fail(fmt.Errorf("cannot read topic %s: %w", topic, refusal.In(request, err)))
}

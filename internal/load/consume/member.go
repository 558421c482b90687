package consume

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// member is one consumer. franz-go keeps its group membership under both engines.
type member struct {
	group *Group
	spec  *Spec
	cl    *kgo.Client
	abort context.CancelFunc // ends the client's context, and with it any request that is out

	reading context.Context
	stop    context.CancelFunc // ends reading
	readers sync.WaitGroup

	leaving atomic.Bool
	served  atomic.Bool // a broker has answered one of its share fetches
	polled  time.Time   // when it got the share group's records that it is processing
	repeats repeats

	// These four are guarded by the group's lock.
	records  int64
	bytes    int64
	left     bool
	leaveErr error

	// The batch engine holds a read lock on counting while it counts a claim. Giving up partitions takes the write
	// lock, so that nothing is counted afterwards.
	counting sync.RWMutex

	mu         sync.Mutex
	cursors    map[int]*cursor       // by slot
	owned      map[partitionKey]bool // the whole assignment, including partitions outside the layout
	reassigned time.Time             // when it was last given partitions
	shareID    string
	shareEpoch int32
}

type partitionKey struct {
	topic string
	id    int32
}

// cursor is a member's place in a partition that it owns. It is guarded by the member's lock.
type cursor struct {
	fetchAt   int64 // the offset that the batch engine fetches next
	counted   int64 // the offset after the last record counted
	committed int64
	givenUp   bool // guarded by the member's counting lock

	// These serve the batch engine.
	epoch      int32        // the leader epoch of the last batch fetched, or noEpoch
	agreesWith int32        // the leader epoch whose log is known to hold what was fetched
	moves      int64        // of fetchAt, each of which has a part to count
	turn       atomic.Int64 // how many of those parts are counted
}

// newMember starts a consumer that joins the group now, and reads once the consumers are released.
func newMember(ctx context.Context, g *Group) (*member, error) {
	spec := &g.consumers.spec
	life, abort := context.WithCancel(context.WithoutCancel(ctx))
	m := &member{
		group:   g,
		spec:    spec,
		abort:   abort,
		cursors: map[int]*cursor{},
		owned:   map[partitionKey]bool{},
	}
	m.reading, m.stop = context.WithCancel(g.consumers.reading)

	options, open := m.engine()
	options = append(options,
		kgo.WithContext(life),
		kgo.WithHooks(g.consumers.traffic, m),
		spec.Client.MemberOption(m.hear),
	)

	var err error
	m.cl, err = spec.Client.New(options...)
	if err != nil {
		return nil, err
	}
	read := open(ctx)

	// Subscribing joins the group. The topics are paused first, so that franz-go fetches nothing yet.
	m.cl.PauseFetchTopics(g.scope.Names()...)
	m.cl.AddConsumeTopics(g.scope.Names()...)

	m.readers.Go(func() {
		select {
		case <-g.consumers.started:
			go m.commitRegularly()
			read()
		case <-m.reading.Done():
		}
	})
	return m, nil
}

// engine returns the options of the member's client, and the function that opens its way of reading.
func (m *member) engine() (options []kgo.Opt, open func(context.Context) (read func())) {
	if m.spec.Shares() {
		return m.shareOptions(), m.openShare
	}

	options = append(m.spec.Client.ConsumerOptions(m.group.Name),
		kgo.OnOffsetsFetched(checkCommitted),
		kgo.AdjustFetchOffsetsFn(m.assign),
		kgo.OnPartitionsRevoked(m.revoke),
		kgo.OnPartitionsLost(m.lose),
	)
	if m.spec.Inspect == nil {
		// The member resets offsets itself. Inspect can tell what it has seen, so there franz-go may go back.
		options = append(options,
			kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()),
			kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		)
	}
	if m.spec.Batch {
		return options, m.openBatchEngine
	}

	options = append(options,
		kgo.BlockRebalanceOnPoll(),
		kgo.KeepControlRecords(),
		kgo.WithPools(new(recordPool)),
	)
	return options, m.openClientEngine
}

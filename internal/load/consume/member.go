package consume

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/wait"
)

// partingTimeout bounds a member's last commit, and then its leave.
const partingTimeout = 3 * time.Second

// member is one consumer. franz-go keeps its membership under both engines.
type member struct {
	group *Group
	spec  *Spec
	cl    *kgo.Client
	abort context.CancelFunc

	reading context.Context
	stop    context.CancelFunc
	readers sync.WaitGroup

	records int64 // guarded by the group's lock, as is left
	left    bool

	counting sync.RWMutex // shared while the batch engine counts, so that a revoke commits all that was counted

	mu      sync.Mutex
	cursors map[int]*cursor       // by slot
	owned   map[partitionKey]bool // including partitions outside the layout
}

type partitionKey struct {
	topic string
	id    int32
}

// cursor is a member's place in a partition that it owns. It is guarded by the member's lock.
type cursor struct {
	fetchAt   int64 // batch engine only
	counted   int64 // the offset after the last record counted
	committed int64
}

func newMember(ctx context.Context, g *Group) (*member, error) {
	spec := &g.consumers.spec
	m := &member{group: g, spec: spec, cursors: map[int]*cursor{}, owned: map[partitionKey]bool{}}
	life, abort := context.WithCancel(context.WithoutCancel(ctx))
	m.abort = abort
	m.reading, m.stop = context.WithCancel(g.consumers.reading)
	options := append(spec.Client.ConsumerOptions(g.Name),
		kgo.WithContext(life),
		kgo.WithHooks(g.consumers.traffic, m),
		kgo.AdjustFetchOffsetsFn(m.assign),
		kgo.OnPartitionsRevoked(m.revoke),
		kgo.OnPartitionsLost(m.lose),
	)
	open := m.openBatchEngine
	if !spec.Batch {
		open = m.openClientEngine
		options = append(options, kgo.BlockRebalanceOnPoll(), kgo.KeepControlRecords(), kgo.WithPools(new(recordPool)))
	}
	var err error
	if m.cl, err = spec.Client.New(options...); err != nil {
		return nil, err
	}
	read := open(ctx)
	m.cl.PauseFetchTopics(spec.Layout.Names()...)
	m.cl.AddConsumeTopics(spec.Layout.Names()...)
	m.readers.Go(func() {
		select {
		case <-g.consumers.released:
			go m.commitRegularly()
			read()
		case <-m.reading.Done():
		}
	})
	return m, nil
}

// OnGroupManageError implements kgo.HookGroupManageError: franz-go would retry even a refusal for ever, in silence.
func (m *member) OnGroupManageError(err error) {
	g := m.group
	g.mu.Lock()
	g.joinErr = err
	g.mu.Unlock()
	if client.Denied(err) || errors.Is(err, kerr.InvalidSessionTimeout) || errors.Is(err, kerr.InconsistentGroupProtocol) {
		g.consumers.fail(fmt.Errorf("the consumers never joined group %s: %w", g.Name, err))
	}
}

// assign takes new partitions with their committed offsets, and returns those that franz-go is to fetch.
func (m *member) assign(_ context.Context, committed map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	toFetch := map[string]map[int32]kgo.Offset{}
	for topic, partitions := range committed {
		for partition, offset := range partitions {
			m.owned[partitionKey{topic, partition}] = true
			slot := m.spec.Layout.Slot(topic, partition)
			if slot < 0 {
				continue
			}
			at := offset.EpochOffset().Offset
			if at < 0 || m.spec.SkipOlder {
				at = max(at, m.spec.Start[slot])
			}
			m.cursors[slot] = &cursor{at, at, at}
			if !m.spec.Batch {
				if toFetch[topic] == nil {
					toFetch[topic] = map[int32]kgo.Offset{}
				}
				toFetch[topic][partition] = kgo.NewOffset().At(at)
			}
		}
	}
	return toFetch, nil
}

func (m *member) revoke(ctx context.Context, cl *kgo.Client, partitions map[string][]int32) {
	m.counting.Lock()
	defer m.counting.Unlock()
	m.commit(ctx)
	m.lose(ctx, cl, partitions)
}

func (m *member) lose(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for topic, ids := range partitions {
		for _, id := range ids {
			delete(m.owned, partitionKey{topic, id})
			delete(m.cursors, m.spec.Layout.Slot(topic, id))
		}
	}
}

// commit stores how far the member has counted. After a failure the next owner reads some records again.
func (m *member) commit(ctx context.Context) {
	offsets, moved := map[string]map[int32]kgo.EpochOffset{}, map[*cursor]int64{}
	m.mu.Lock()
	for slot, c := range m.cursors {
		if c.counted != c.committed {
			partition := m.spec.Layout.Partitions[slot]
			if offsets[partition.Topic] == nil {
				offsets[partition.Topic] = map[int32]kgo.EpochOffset{}
			}
			offsets[partition.Topic][partition.ID], moved[c] = kgo.EpochOffset{Epoch: -1, Offset: c.counted}, c.counted
		}
	}
	m.mu.Unlock()
	if len(moved) == 0 {
		return
	}
	m.cl.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if err != nil {
			return
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if partition.ErrorCode != 0 {
					return
				}
			}
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		for c, offset := range moved {
			c.committed = offset
		}
	})
}

func (m *member) commitRegularly() {
	for settings := &m.spec.Client.Consumer; settings.AutoCommit && wait.For(m.reading, settings.CommitInterval); {
		m.commit(m.cl.Context())
	}
}

func (m *member) finish() {
	defer time.AfterFunc(partingTimeout, m.abort).Stop()
	m.stop()
	m.readers.Wait()
	m.commit(m.cl.Context())
}

func (m *member) leave() {
	defer m.abort()
	defer time.AfterFunc(partingTimeout, m.abort).Stop()
	m.cl.CloseAllowingRebalance()
}

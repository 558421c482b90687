package embedded

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/link"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

// Kafka's defaults for replica.fetch.max.bytes, replica.fetch.response.max.bytes and replica.fetch.wait.max.ms.
const (
	fetchPartitionBytes = units.MiB
	fetchResponseBytes  = 10 * units.MiB
	fetchWaitMillis     = 500
)

// follower is the part of a broker that copies other brokers' partitions, with one fetcher for each leader.
type follower struct {
	cluster *Cluster
	broker  int32
	cl      *kgo.Client
	paused  sync.RWMutex // locked, it stands for a stalled disk
}

func startFollower(c *Cluster, broker int32) (*follower, error) {
	cl, err := kgo.NewClient(
		kgo.SeedBrokers(c.addresses...),
		kgo.ClientID(link.FollowerID(broker)),      // By this a leader and a relay know its fetch from a consumer's.
		kgo.RequestTimeoutOverhead(15*time.Minute), // Over a link that was slowed, a fetch takes as long as it takes.
		kgo.WithContext(c.life),
		kgo.DisableClientMetrics(),
	)
	if err != nil {
		return nil, err
	}

	f := &follower{cluster: c, broker: broker, cl: cl}
	for leader := range int32(c.config.Brokers) {
		if leader != broker {
			c.workers.Go(func() {
				for c.life.Err() == nil {
					f.followUntilChange(leader)
				}
			})
		}
	}
	return f, nil
}

type followed struct {
	topics.Partition
	replica *replica
}

func (f *follower) followUntilChange(leader int32) {
	c := f.cluster
	c.mu.Lock()
	unchanged := c.changed
	c.mu.Unlock()

	var all []followed
	for _, t := range c.allTopics() {
		for id, p := range t.partitions {
			if r := p.replicaOn(f.broker); r != nil && p.leader == leader {
				all = append(all, followed{topics.Partition{Topic: t.name, TopicID: t.id, ID: int32(id)}, r})
			}
		}
	}

	if len(all) == 0 || !c.members.Load().running[f.broker] {
		<-unchanged.Done()
	}

	for unchanged.Err() == nil {
		stored, ok := f.fetch(unchanged, leader, all)
		if !ok {
			wait.For(unchanged, 20*time.Millisecond)
		}
		// A leader fills its response in the order asked, so the partitions just served go last.
		stored = min(stored, len(all))
		all = slices.Concat(all[stored:], all[:stored])
	}
}

// fetch copies one response, and returns how many partitions had something.
func (f *follower) fetch(ctx context.Context, leader int32, all []followed) (stored int, ok bool) {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis = fetchWaitMillis
	request.MinBytes = 1
	request.MaxBytes = f.cluster.config.Links.Shape().FetchBytes(fetchResponseBytes)
	for _, p := range all {
		p.AddTo(request, p.replica.end.Load(), fetchPartitionBytes)
	}

	asked := time.Now()

	// The seeds are the brokers in order. Looking the leader up instead would hang on any broker that is frozen.
	response, err := request.RequestWith(ctx, f.cl.SeedBrokers()[leader])
	if err != nil {
		return 0, false
	}

	f.paused.RLock()
	defer f.paused.RUnlock()
	defer f.cluster.announceProgress()

	ok = true
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			r := f.cluster.partitionOf(topic.Topic, topic.TopicID, answer.Partition).replicaOn(f.broker)
			size, end := recordbatch.Extent(answer.RecordBatches)
			if r == nil || answer.ErrorCode != 0 {
				ok = false // The topic is being deleted, the leader has moved, or retention is about to move the replica on.
				continue
			}

			if size > 0 && end > r.end.Load() {
				stored++
				ok = r.store(answer.RecordBatches[:size], end) == nil && ok
			}
			if r.end.Load() >= answer.HighWatermark { // kfake's is the end of the leader's log.
				r.caughtUp.Store(&asked)
			}
		}
	}
	return stored, ok
}

func (c *Cluster) announceProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.advanced)
	c.advanced = make(chan struct{})
}

// awaitCommit waits until the high watermark has passed the batch that starts at an offset. Otherwise it returns what the
// broker, which led the partition when it took or read the batch, must answer.
func (c *Cluster) awaitCommit(broker int32, wanted topics.Partition, offset int64, deadline time.Time) *kerr.Error {
	var timeout <-chan time.Time
	for c.life.Err() == nil {
		c.mu.Lock()
		advanced, changed := c.advanced, c.changed
		p := c.lookUp(wanted.Topic, wanted.TopicID, wanted.ID)
		c.mu.Unlock()

		switch {
		case !p.known():
			return nil
		case p.leader != broker && c.deposed(broker, wanted):
			return kerr.NotLeaderForPartition
		case p.leader != broker:
			continue
		case p.watermark() > offset:
			return nil
		}

		if timeout == nil {
			timeout = time.After(time.Until(deadline))
		}
		select {
		case <-advanced:
		case <-changed.Done():
		case <-timeout:
			return kerr.RequestTimedOut
		}
	}
	return kerr.RequestTimedOut
}

// deposed reports whether a broker does not lead a partition. It waits for a review under way, of whose moves kfake knows first.
func (c *Cluster) deposed(broker int32, wanted topics.Partition) bool {
	deposed := true
	c.withFake(func(*kfake.Cluster) {
		deposed = c.partitionOf(wanted.Topic, wanted.TopicID, wanted.ID).leader != broker
	})
	return deposed
}

package embedded

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/units"
)

const (
	defaultPartitions = 6
	maxPartitions     = 100_000 // kfake would try to make two billion
)

// topic is the replicated side of a kfake topic. A change makes a new value.
type topic struct {
	name         string
	id           [16]byte
	replication  int
	segmentBytes int64
	keepAll      bool // retention.bytes=-1: its owner needs every record, and minds the disk
	expires      bool // it has a retention of its own
	partitions   []partition
}

// segmentBytes is small enough for the segments that retention cannot yet free to be an eighth of the disk allowed.
func (c *Cluster) segmentBytes(partitions, replication int) string {
	if partitions < 1 {
		partitions = defaultPartitions
	}
	if replication < 1 {
		replication = c.config.Brokers
	}
	share := c.config.MaxDisk / 8 / int64(partitions*replication)
	return strconv.FormatInt(max(16<<10, min(share, 64*units.MiB)), 10)
}

// prepare changes a request before kfake sees it.
func (c *Cluster) prepare(request kmsg.Request) {
	switch request := request.(type) {
	case *kmsg.CreateTopicsRequest:
		for i := range request.Topics {
			t := &request.Topics[i]
			if t.NumPartitions > maxPartitions {
				t.NumPartitions = 0 // which kfake refuses
			}
			if !slices.ContainsFunc(t.Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return c.Name == "segment.bytes" }) {
				size := c.segmentBytes(int(t.NumPartitions), int(t.ReplicationFactor))
				t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: "segment.bytes", Value: &size})
			}
		}
	case *kmsg.CreatePartitionsRequest:
		for i := range request.Topics {
			if request.Topics[i].Count > maxPartitions {
				request.Topics[i].Count = 0
			}
		}
	case *kmsg.MetadataRequest:
		for _, t := range request.Topics {
			if request.AllowAutoTopicCreation && t.Topic != nil {
				c.autoCreate(*t.Topic)
			}
		}
	}
}

// autoCreate makes a topic for a client that expects Kafka's auto.create.topics.enable.
func (c *Cluster) autoCreate(name string) {
	c.withFake(func(fake *kfake.Cluster) {
		if fake.TopicInfo(name) == nil {
			// kfake refuses a bad name, and the client then hears that there is no such topic.
			_ = fake.CreateTopic(name, defaultPartitions, map[string]string{"segment.bytes": c.segmentBytes(0, 0)})
			c.follow(fake, name)
			c.installRefusals(fake)
		}
	})
}

// reconcile brings the followers in line after the named topics were created or grown, or any were deleted.
func (c *Cluster) reconcile(names []string) {
	c.withFake(func(fake *kfake.Cluster) {
		for _, t := range c.allTopics() {
			if fake.TopicIDInfo(t.id) == nil {
				c.replace(t, nil)
				t.eachReplica((*replica).remove)
			}
		}
		for _, name := range names {
			c.follow(fake, name)
		}
		c.installRefusals(fake)
	})
}

// follow spreads the leaders of a topic's new partitions round-robin, and gives them followers.
func (c *Cluster) follow(fake *kfake.Cluster, name string) {
	info := fake.TopicInfo(name)
	if info == nil {
		return
	}

	config := func(setting string) string {
		if value := info.Configs[setting]; value != nil {
			return *value
		}
		return cmp.Or(c.config.BrokerConfigs["log."+setting], c.config.BrokerConfigs[setting])
	}

	t := &topic{name: name, id: info.TopicID, replication: min(info.NumReplicas, c.config.Brokers)}
	t.segmentBytes, _ = strconv.ParseInt(config("segment.bytes"), 10, 64)
	t.keepAll = config("retention.bytes") == "-1"
	t.expires = !t.keepAll && config("retention.bytes") != "" || config("retention.ms") != ""
	minISR, _ := strconv.Atoi(config("min.insync.replicas"))

	c.mu.Lock()
	old, placed := c.topics[name], 0
	for _, other := range c.topics {
		placed += len(other.partitions)
	}
	c.mu.Unlock()
	if old != nil {
		t.partitions = slices.Clone(old.partitions)
	}

	members := c.members.Load()
	for id, count := len(t.partitions), len(fake.PartitionInfos(name)); id < count; id, placed = id+1, placed+1 {
		p := partition{brokers: c.config.place(placed, t.replication, members.fenced), minISR: min(minISR, t.replication)}
		p.leader = p.brokers[0]
		p.isr = append([]int32{p.leader}, slices.DeleteFunc(slices.Clone(p.brokers[1:]), members.isFenced)...)
		_ = fake.MoveTopicPartition(name, int32(id), p.leader) // It fails only if a client has deleted the topic.

		for i := 1; i < t.replication && !c.config.Sink; i++ {
			r := c.newReplica(t, int32(id), p.brokers[i])
			if p.inSync(r.broker) {
				r.caughtUp.Store(new(time.Now()))
			}
			p.replicas = append(p.replicas, r)
		}
		t.partitions = append(t.partitions, p)
	}
	c.replace(old, t)
}

// place returns the brokers of the cluster's nth partition: its leader, and then each time the next broker in a zone with
// the fewest replicas. As in Kafka, a fenced broker gets a replica only if there are too few others.
func (c Config) place(nth, replication int, fenced []bool) []int32 {
	var live, spare []int32
	for broker := range int32(c.Brokers) {
		if fenced[broker] {
			spare = append(spare, broker)
		} else {
			live = append(live, broker)
		}
	}

	first := nth % max(1, len(live))
	candidates := slices.Concat(live[first:], live[:first], spare)[:max(1, replication, len(live))]
	if len(c.Racks) == 0 || replication > len(live) {
		return candidates[:max(1, replication)]
	}

	var chosen []int32
	inRack := map[string]int{}
	for range max(1, replication) {
		next := slices.MinFunc(candidates, func(a, b int32) int { return inRack[c.Racks[a]] - inRack[c.Racks[b]] })
		chosen = append(chosen, next)
		inRack[c.Racks[next]]++
		candidates = slices.DeleteFunc(candidates, func(broker int32) bool { return broker == next })
	}
	return chosen
}

func (c *Cluster) replace(old, t *topic) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old != nil {
		delete(c.topics, old.name)
		delete(c.byID, old.id)
	}
	if t != nil {
		c.topics[t.name], c.byID[t.id] = t, t
	}
	c.announceChange()
}

// announceChange makes the followers and the waiting answers look again. The caller holds mu.
func (c *Cluster) announceChange() {
	c.change()
	c.changed, c.change = context.WithCancel(c.life)
}

// partitionOf finds a partition by its topic's name or, if that is empty, its id. One that is unknown has no brokers.
func (c *Cluster) partitionOf(name string, id [16]byte, number int32) partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lookUp(name, id, number)
}

// lookUp is partitionOf for a caller that holds mu.
func (c *Cluster) lookUp(name string, id [16]byte, number int32) partition {
	t := c.topics[name]
	if name == "" {
		t = c.byID[id]
	}
	if t == nil || number < 0 || int(number) >= len(t.partitions) {
		return partition{}
	}
	return t.partitions[number]
}

func (t *topic) eachReplica(do func(*replica)) {
	for _, p := range t.partitions {
		for _, r := range p.replicas {
			do(r)
		}
	}
}

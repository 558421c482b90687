package embedded

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/wait"
)

const (
	reviewInterval = 50 * time.Millisecond
	noBroker       = int32(-1)

	// Kafka's defaults for broker.session.timeout.ms and replica.lag.time.max.ms.
	defaultSessionTimeout = 9 * time.Second
	defaultMaxLag         = 30 * time.Second
)

// membership is what the controller has decided about the brokers. Its slices are by broker. A change makes a new value.
type membership struct {
	fenced  []bool
	running []bool
	// coordinators says who serves the groups and the transactions that kfake keeps on a broker.
	coordinators []int32
}

func fullMembership(brokers int) *membership {
	m := &membership{fenced: make([]bool, brokers), running: slices.Repeat([]bool{true}, brokers)}
	for id := range int32(brokers) {
		m.coordinators = append(m.coordinators, id)
	}
	return m
}

func (m *membership) isFenced(broker int32) bool { return broker != noBroker && m.fenced[broker] }

// controller returns the broker that clients should send changes of topics to: the last that runs.
func (m *membership) controller() int32 {
	for id, runs := range slices.Backward(m.running) {
		if runs {
			return int32(id)
		}
	}
	return noBroker
}

// election says which partitions go back to their preferred replicas.
type election func(topic string, partition int32) bool

func everything(string, int32) bool { return true }

// control does the work of Kafka's controller, and the leaders' upkeep of their ISRs. A cluster outside a drill has none.
func (c *Cluster) control() {
	for wait.For(c.life, reviewInterval) {
		if c.config.Drilled || c.disturbed.Load() {
			c.withFake(c.review)
		}
	}
}

// review brings leaders, ISRs and coordinators in line with the state of the brokers and their replicas.
func (c *Cluster) review(fake *kfake.Cluster) { c.elect(fake, nil) }

// elect is a review that also holds a preferred election, unless that is nil.
func (c *Cluster) elect(fake *kfake.Cluster, preferred election) {
	r := round{cluster: c, fake: fake, now: time.Now()}
	r.members = c.nextMembership(r.now, preferred != nil)

	var changed []*topic
	for _, t := range c.allTopics() {
		if next := r.reviewTopic(t, preferred); next != t {
			changed = append(changed, next)
		}
	}

	c.mu.Lock()
	for _, t := range changed {
		c.topics[t.name], c.byID[t.id] = t, t
	}
	before := c.members.Swap(r.members)
	if r.leadersMoved || !slices.Equal(before.running, r.members.running) {
		c.announceChange() // This breaks off every follower's fetch, so a change of an ISR alone does without it.
	}
	c.mu.Unlock()

	if len(changed) > 0 {
		c.installRefusals(fake)
		c.announceProgress()
	}
	for _, promoted := range r.promoted {
		promoted.remove()
	}
}

func (c *Cluster) nextMembership(now time.Time, preferred bool) *membership {
	m := &membership{coordinators: slices.Clone(c.members.Load().coordinators)}
	for _, b := range c.brokers {
		m.fenced = append(m.fenced, b.fenced(now))
		m.running = append(m.running, b.process == running)
	}

	for home := range m.coordinators {
		if preferred && m.running[home] {
			m.coordinators[home] = int32(home)
		}
		for step := 0; step < len(c.brokers) && m.fenced[m.coordinators[home]]; step++ {
			m.coordinators[home] = int32((home + step) % len(c.brokers))
		}
	}
	return m
}

// round is one review.
type round struct {
	cluster *Cluster
	fake    *kfake.Cluster
	members *membership
	now     time.Time

	leadersMoved bool
	promoted     []*replica // whose brokers now lead, and so use kfake's log
}

// reviewTopic returns the topic itself if nothing about it changes.
func (r *round) reviewTopic(t *topic, preferred election) *topic {
	next := t
	logs := r.fake.PartitionInfos(t.name)

	for id, log := range logs[:min(len(logs), len(t.partitions))] {
		old := t.partitions[id]
		p := old
		p.isr = r.nextISR(old, log.HighWatermark)
		p.leader = r.nextLeader(p, preferred != nil && preferred(t.name, log.Partition))
		if p.leader == old.leader && slices.Equal(p.isr, old.isr) {
			continue
		}

		p.committed = min(old.watermark(), log.HighWatermark)
		if p.leader != old.leader {
			p.replicas = r.handOver(t, log.Partition, old, p.leader)
		}
		for _, follower := range p.replicas {
			if !p.inSync(follower.broker) {
				follower.caughtUp.Store(nil)
			} else if p.leader != old.leader || !old.inSync(follower.broker) {
				follower.caughtUp.Store(&r.now)
			}
		}

		if next == t {
			next = new(*t)
			next.partitions = slices.Clone(t.partitions)
		}
		next.partitions[id] = p
	}
	return next
}

// nextISR never returns an empty ISR: its last member stays, as the only one that may lead again.
func (r *round) nextISR(p partition, logEnd int64) (isr []int32) {
	for _, broker := range p.brokers {
		if !r.members.fenced[broker] && r.staysOrJoins(p, broker, logEnd) {
			isr = append(isr, broker)
		}
	}

	switch {
	case len(isr) > 0:
		return isr
	case p.leader != noBroker:
		return []int32{p.leader}
	default:
		return p.isr
	}
}

// staysOrJoins reports whether a broker that is not fenced belongs in a partition's ISR.
func (r *round) staysOrJoins(p partition, broker int32, logEnd int64) bool {
	led := p.leader != noBroker && r.members.running[p.leader] // Only a leader that runs can change its ISR.
	follower := p.replicaOn(broker)

	if !p.inSync(broker) {
		return led && r.members.running[broker] && (follower == nil || follower.end.Load() >= min(p.copied(), logEnd) ||
			follower.caughtUpWithin(fetchWaitMillis*time.Millisecond, r.now))
	}

	if follower == nil || !r.cluster.config.Drilled {
		return true
	}
	if !led || follower.end.Load() >= logEnd {
		follower.caughtUp.Store(&r.now)
	}
	return follower.caughtUpWithin(r.cluster.maxLag, r.now)
}

// nextLeader keeps the leader if it can, and otherwise takes the first replica that is in sync. No election is unclean.
func (r *round) nextLeader(p partition, preferred bool) int32 {
	eligible := func(broker int32) bool { return p.inSync(broker) && !r.members.fenced[broker] }

	if preferred && eligible(p.brokers[0]) {
		return p.brokers[0]
	}
	if eligible(p.leader) {
		return p.leader
	}
	if i := slices.IndexFunc(p.brokers, eligible); i >= 0 {
		return p.brokers[i]
	}
	return noBroker
}

// handOver moves kfake's log to a new leader, which raises the epoch, and returns the partition's followers from now on.
func (r *round) handOver(t *topic, id int32, old partition, leader int32) []*replica {
	r.leadersMoved = true

	// Without a leader, the log stays with the last member of the ISR.
	from, to := old.leader, leader
	if from == noBroker {
		from = old.isr[0]
	}
	if to == noBroker {
		to = from
	}

	_ = r.fake.MoveTopicPartition(t.name, id, to) // It fails only if a client has deleted the topic.
	log := r.fake.PartitionInfo(t.name, id)
	promoted := old.replicaOn(to)
	if promoted == nil || log == nil {
		return old.replicas
	}

	demoted := r.cluster.newReplica(t, id, from)
	demoted.inherit(log)
	r.promoted = append(r.promoted, promoted)

	followers := slices.Clone(old.replicas)
	followers[slices.Index(followers, promoted)] = demoted
	return followers
}

// installRefusals makes kfake refuse what Kafka would: everything for a partition without a leader, and acks=all for one
// with too few replicas in sync.
func (c *Cluster) installRefusals(fake *kfake.Cluster) {
	const untilRemoved = -1
	wantsAll := func(request kmsg.Request) bool {
		produce, ok := request.(*kmsg.ProduceRequest)
		return ok && produce.Acks == acksAll
	}

	var refusals []kfake.Fault
	for _, t := range c.allTopics() {
		byLeader := map[int32][]int32{}
		for id, p := range t.partitions {
			if p.leader == noBroker || p.underMinISR() {
				byLeader[p.leader] = append(byLeader[p.leader], int32(id))
			}
		}

		for leader, partitions := range byLeader {
			refusal := kfake.Fault{Topic: t.name, Partitions: partitions, Count: untilRemoved}
			if leader == noBroker {
				refusal.Keys = []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch}
				refusal.Err = kerr.NotLeaderForPartition
			} else {
				refusal.Keys = []kmsg.Key{kmsg.Produce}
				refusal.Nodes = []int32{leader}
				refusal.When = wantsAll
				refusal.Err = kerr.NotEnoughReplicas
			}
			refusals = append(refusals, refusal)
		}
	}

	old := c.refusals
	c.refusals = fake.Fault(refusals...)
	if old != nil {
		old.Remove()
	}
}

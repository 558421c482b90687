package inspect

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/client"
	"github.com/kperf/kperf/internal/pace"
	"github.com/kperf/kperf/internal/units"
)

const manyTopics, manyReplicas = 2000, 4000

// Options narrow an inspection.
type Options struct {
	Topic  string        // only this topic, and a sample of its batches
	Window time.Duration // to take rates over
}

type inspection struct {
	*Result
	cl       *kgo.Client
	admin    *kadm.Client
	metadata kadm.Metadata
	names    []string // of the topics to describe
	ends     kadm.ListedOffsets
}

// Read inspects a cluster. What the account may not read is left out, with a note.
func Read(ctx context.Context, cl *kgo.Client, options Options) (*Result, error) {
	in := &inspection{cl: cl, admin: kadm.NewClient(cl), Result: &Result{
		Kind: "inspect", Version: 1, Time: time.Now().UTC(), Topics: []Topic{}, Groups: []Group{}, Notes: []string{}, Warnings: []Warning{},
	}}
	var err error
	if in.metadata, err = in.admin.Metadata(ctx); err != nil {
		return nil, err
	}
	if in.names = in.metadata.Topics.Names(); options.Topic != "" {
		if !in.metadata.Topics.Has(options.Topic) {
			return nil, fmt.Errorf("topic %s does not exist, or this account may not describe it", options.Topic)
		}
		in.names = []string{options.Topic}
	}
	before := in.snapshot(ctx)
	pace.Sleep(ctx, options.Window)
	after := in.snapshot(ctx)
	in.Seconds, in.ends = after.at.Sub(before.at).Seconds(), after.ends
	in.describeBrokers(ctx, after)
	in.describeTopics(ctx, before, after)
	in.describeGroups(ctx, options.Topic != "")
	if options.Topic != "" {
		in.Topics[0].Sample, err = in.sample(ctx, &in.Topics[0])
		in.note("The topic's batches", err)
	}
	in.warn()
	return in.Result, ctx.Err()
}

func (in *inspection) note(what string, err error) {
	if err == nil {
		return
	}
	text := fmt.Sprintf("%s could not be read: %v", what, err)
	if client.Denied(err) {
		text = what + " are left out: this account may not read them."
	}
	if !slices.Contains(in.Notes, text) {
		in.Notes = append(in.Notes, text)
	}
}

type replica struct {
	broker, partition int32
	topic             string
}

type snapshot struct {
	at           time.Time
	starts, ends kadm.ListedOffsets
	sizes        map[replica]int64 // nil if they cannot be read
}

func (in *inspection) snapshot(ctx context.Context) snapshot {
	s := snapshot{at: time.Now()}
	if len(in.names) > 0 {
		var startErr, endErr error
		s.ends, endErr = in.admin.ListEndOffsets(ctx, in.names...)
		s.starts, startErr = in.admin.ListStartOffsets(ctx, in.names...)
		in.note("Some offsets", cmp.Or(endErr, startErr, s.ends.Error()))
	}
	dirs, err := in.admin.DescribeAllLogDirs(ctx, nil)
	sizes, listed := map[replica]int64{}, 0
	dirs.Each(func(dir kadm.DescribedLogDir) {
		listed++
		dir.Topics.Each(func(p kadm.DescribedLogDirPartition) { sizes[replica{p.Broker, p.Partition, p.Topic}] += p.Size })
	})
	if err == nil && listed == 0 && len(in.names) > 0 { // how older brokers refuse
		err = kerr.ClusterAuthorizationFailed
	}
	if in.note("Sizes and byte rates", err); err == nil {
		s.sizes = sizes
	}
	return s
}

func (in *inspection) describeBrokers(ctx context.Context, now snapshot) {
	in.ClusterID, in.Controller = in.metadata.Cluster, in.controller(ctx)
	leaders, replicas, bytes := map[int32]int{}, map[int32]int{}, map[int32]int64{}
	in.metadata.Topics.EachPartition(func(p kadm.PartitionDetail) {
		leaders[p.Leader]++
		for _, id := range p.Replicas {
			replicas[id]++
		}
	})
	for r, size := range now.sizes {
		bytes[r.broker] += size
	}
	var leaderCounts, sizes []float64
	for _, b := range in.metadata.Brokers {
		broker := Broker{ID: b.NodeID, Address: net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))), Leaders: leaders[b.NodeID], Replicas: replicas[b.NodeID]}
		if b.Rack != nil {
			broker.Rack = *b.Rack
		}
		if now.sizes != nil {
			broker.Bytes = new(bytes[b.NodeID])
		}
		in.Brokers = append(in.Brokers, broker)
		leaderCounts, sizes = append(leaderCounts, float64(broker.Leaders)), append(sizes, float64(bytes[b.NodeID]))
	}
	in.LeaderSkew, in.DataSkew = skew(leaderCounts), skew(sizes)
}

func skew(amounts []float64) float64 {
	var most, sum float64
	for _, amount := range amounts {
		most, sum = max(most, amount), sum+amount
	}
	return units.Ratio(most*float64(len(amounts)), sum)
}

// controller asks the quorum, because a KRaft cluster's Metadata names a random broker. It is -1 if the account may not ask.
func (in *inspection) controller(ctx context.Context) int32 {
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}
	response, err := request.RequestWith(ctx, in.cl)
	if err != nil { // no quorum, so Metadata is right
		return in.metadata.Controller
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		in.note("The controllers", kerr.ErrorForCode(response.ErrorCode))
		return -1
	}
	return response.Topics[0].Partitions[0].LeaderID
}

func (in *inspection) describeTopics(ctx context.Context, before, after snapshot) {
	retentions := in.retentions(ctx)
	for _, name := range in.names {
		detail := in.metadata.Topics[name]
		topic := Topic{Name: name, Internal: detail.IsInternal, Replication: detail.Partitions.NumReplicas(), RetentionMs: retentions[name]}
		var stored int64
		var written float64
		for _, p := range detail.Partitions.Sorted() {
			leader := replica{p.Leader, p.Partition, name}
			start, _ := after.starts.Lookup(name, p.Partition)
			end, _ := after.ends.Lookup(name, p.Partition)
			topic.Partitions = append(topic.Partitions, Partition{p.Partition, p.Leader, p.Replicas, p.ISR, start.Offset, end.Offset, after.sizes[leader]})
			topic.OutOfSync, stored = topic.OutOfSync+len(p.Replicas)-len(p.ISR), stored+after.sizes[leader]
			earlierStart, _ := before.starts.Lookup(name, p.Partition)
			earlierEnd, known := before.ends.Lookup(name, p.Partition)
			if !known || earlierEnd.Err != nil || end.Err != nil {
				continue
			}
			records, grown := end.Offset-earlierEnd.Offset, after.sizes[leader]-before.sizes[leader]
			topic.RecordsPerSec += float64(records) / in.Seconds
			if grown < 0 || start.Offset != earlierStart.Offset { // retention struck meanwhile, so go by the mean record
				written += float64(records) * units.Ratio(after.sizes[leader], end.Offset-start.Offset)
			} else {
				written += float64(grown)
			}
		}
		if before.sizes != nil && after.sizes != nil {
			topic.Bytes, topic.BytesPerSec = &stored, new(written/in.Seconds)
		}
		in.Topics = append(in.Topics, topic)
	}
}

func (in *inspection) retentions(ctx context.Context) map[string]int64 {
	retentions := map[string]int64{}
	described, err := in.admin.DescribeTopicConfigs(ctx, in.names...)
	in.note("Topic configurations", err)
	for _, topic := range described {
		if i := slices.IndexFunc(topic.Configs, func(c kadm.Config) bool { return c.Key == "retention.ms" }); i >= 0 {
			retentions[topic.Name], _ = strconv.ParseInt(topic.Configs[i].MaybeValue(), 10, 64) // 0 is unknown
		}
	}
	return retentions
}

func (in *inspection) warn() {
	add := func(code, format string, args ...any) {
		in.Warnings = append(in.Warnings, Warning{code, fmt.Sprintf(format, args...)})
	}
	if count := len(in.metadata.Topics); count > manyTopics {
		add("many-topics", "The cluster has %s topics. Past %s, metadata and failover get slow; merge small topics, or split the cluster.",
			units.Whole(count), units.Whole(manyTopics))
	}
	if i := slices.IndexFunc(in.Brokers, func(b Broker) bool { return b.Replicas > manyReplicas }); i >= 0 {
		add("many-replicas", "Broker %d holds %s replicas. Past %s, restarts and elections get slow; add brokers, or use fewer partitions.",
			in.Brokers[i].ID, units.Whole(in.Brokers[i].Replicas), units.Whole(manyReplicas))
	}
	if i := slices.IndexFunc(in.Topics, func(t Topic) bool { return t.OutOfSync > 0 }); i >= 0 {
		add("out-of-sync", "Some replicas are out of sync, first in topic %s. A broker is down or behind; mend that before you measure.", in.Topics[i].Name)
	}
}

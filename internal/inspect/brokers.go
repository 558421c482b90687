package inspect

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/release"
	"github.com/kperf/kperf/internal/kafka/vitals"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

func (in *inspection) describeBrokers(ctx context.Context) {
	in.ClusterID = in.metadata.Cluster
	in.Controller = in.controller(ctx)
	leaders := map[int32]int{}
	replicas := map[int32]int{}

	bytes := map[int32]int64{}
	in.metadata.Topics.EachPartition(func(p kadm.PartitionDetail) {
		leaders[p.Leader]++
		for _, id := range p.Replicas {
			replicas[id]++
		}
	})

	for id, broker := range in.watched {
		for _, size := range broker.sizes.after.values {
			bytes[id] += size
		}
	}

	var leaderCounts, sizes []float64
	for _, b := range in.metadata.Brokers {
		broker := Broker{ID: b.NodeID, Address: net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))), Leaders: leaders[b.NodeID],
			Replicas: replicas[b.NodeID]}
		if b.Rack != nil {
			broker.Rack = *b.Rack
		}
		if in.sized {
			broker.Bytes = new(bytes[b.NodeID])
		}
		in.Brokers = append(in.Brokers, broker)
		leaderCounts = append(leaderCounts, float64(broker.Leaders))
		sizes = append(sizes, float64(bytes[b.NodeID]))
	}

	in.LeaderSkew = skew(leaderCounts)
	if in.sized {
		in.DataSkew = skew(sizes)
	}
}

// askVersions asks each broker in the background. The function that it returns gives up on those that have not answered.
func (in *inspection) askVersions(ctx context.Context) (collect func() []string) {
	ctx, giveUp := context.WithCancel(ctx)
	clusterID := in.metadata.Cluster
	answers := make(chan string, len(in.metadata.Brokers))

	for _, id := range in.metadata.Brokers.NodeIDs() {
		go func() {
			if answer, err := vitals.Ping(ctx, in.cl.Broker(int(id))); err == nil {
				answers <- release.Of(clusterID, answer)
			}
		}()
	}

	return func() (versions []string) {
		giveUp()
		for range len(answers) {
			versions = append(versions, <-answers)
		}
		return versions
	}
}

// judgeReplicas holds the fullest broker against the advice for its size, and says when that size is a guess.
func (r *Result) judgeReplicas(options Options) {
	if len(r.Brokers) == 0 {
		return
	}

	fullest := slices.MaxFunc(r.Brokers, func(a, b Broker) int { return a.Replicas - b.Replicas })
	holds := fmt.Sprintf("Broker %d holds %s replicas.", fullest.ID, units.Whole(fullest.Replicas))

	cores := cmp.Or(options.BrokerCPUs, planinput.Defaults.CPUs)
	most := cmp.Or(options.MostReplicas, planinput.AdvisedReplicas(cores))
	assumed := options.BrokerCPUs == 0 && options.MostReplicas == 0

	basis := "the advice for " + units.Short(cores) + " cores"
	if assumed {
		basis += ", which kperf assumes without --broker-cpus"
	} else if options.MostReplicas > 0 {
		basis = "--broker-replicas"
	}

	switch least := planinput.AdvisedReplicas(1); {
	case fullest.Replicas > most:
		r.Warnings = append(r.Warnings, warning.New(warning.ManyReplicas,
			"%s Past %s (%s), restarts and elections get slow; add brokers, or use fewer partitions.",
			holds, units.Whole(most), basis))
	case assumed && fullest.Replicas > least:
		r.Notes = append(r.Notes, fmt.Sprintf("%s That is within %s (%s), but a small broker should hold at most %s.",
			holds, units.Whole(most), basis, units.Whole(least)))
	}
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
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata",
		Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}
	response, err := request.RequestWith(ctx, in.cl)
	if err != nil { // With no KRaft quorum, Metadata names the real controller.
		return in.metadata.Controller
	}

	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		in.note(OfController, "The controllers", kerr.ErrorForCode(response.ErrorCode))
		return -1
	}
	return response.Topics[0].Partitions[0].LeaderID
}

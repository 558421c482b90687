package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

const (
	// A reading is taken again if its answer took more than this share of the window, and more than promptAnswer.
	slowShare    = 0.05
	promptAnswer = 50 * time.Millisecond
	mostTries    = 3
)

type partition struct {
	topic string
	id    int32
}

// reading is one broker's figure for each of its partitions. The broker took it at some moment between the request
// and the answer, so it is dated halfway.
type reading struct {
	values map[partition]int64
	at     time.Time
	took   time.Duration
	err    error
}

// change is two readings, a window apart.
type change struct{ before, after reading }

func (c *change) seconds() float64 { return c.after.at.Sub(c.before.at).Seconds() }

// of returns by how much a partition's figure grew, and whether both readings have it.
func (c *change) of(p partition) (growth int64, known bool) {
	before, hadBefore := c.before.values[p]
	after, hasAfter := c.after.values[p]
	return after - before, hadBefore && hasAfter
}

// watched is what one broker showed over the window: the offsets of the partitions that it leads, and the sizes of all
// that it holds.
type watched struct{ starts, ends, sizes change }

// watch reads each figure of each broker on a clock of its own, so that a slow answer distorts no other.
func (in *inspection) watch(ctx context.Context, window time.Duration) {
	in.watched = map[int32]*watched{}

	var readers sync.WaitGroup
	follow := func(c *change, read func() (map[partition]int64, error)) {
		readers.Go(func() {
			c.before = takeReading(window, read)
			wait.For(ctx, window)
			c.after = takeReading(window, read)
		})
	}

	for _, id := range in.metadata.Brokers.NodeIDs() {
		broker := new(watched)
		in.watched[id] = broker

		led := in.ledBy(id)
		follow(&broker.starts, func() (map[partition]int64, error) { return in.offsets(ctx, led, topics.Earliest) })
		follow(&broker.ends, func() (map[partition]int64, error) { return in.offsets(ctx, led, topics.Latest) })
		follow(&broker.sizes, func() (map[partition]int64, error) { return in.sizes(ctx, id) })
	}
	readers.Wait()
}

// takeReading keeps the quickest of a few tries, whose time is the best known.
func takeReading(window time.Duration, read func() (map[partition]int64, error)) (best reading) {
	for try := range mostTries {
		asked := time.Now()
		values, err := read()
		took := time.Since(asked)

		if try == 0 || err == nil && took < best.took {
			best = reading{values: values, at: asked.Add(took / 2), took: took, err: err}
		}
		if err != nil || best.took <= max(promptAnswer, time.Duration(slowShare*float64(window))) {
			break
		}
	}
	return best
}

// describeReadings gives the mean time between readings, and notes those that failed or whose time is in doubt.
func (in *inspection) describeReadings() {
	const doubtfulShare = 0.1

	in.sized = true
	for _, id := range slices.Sorted(maps.Keys(in.watched)) {
		broker := in.watched[id]
		in.Seconds += broker.ends.seconds() / float64(len(in.watched))

		for _, r := range []reading{broker.starts.before, broker.starts.after, broker.ends.before, broker.ends.after} {
			in.note(OfOffsets, "Some offsets", r.err)
		}
		for _, r := range []reading{broker.sizes.before, broker.sizes.after} {
			in.note(OfSizes, "Sizes and byte rates", r.err)
			in.sized = in.sized && r.err == nil
		}

		var doubt float64
		for _, c := range []*change{&broker.ends, &broker.sizes} {
			if took := (c.before.took + c.after.took) / 2; took > promptAnswer {
				doubt = max(doubt, took.Seconds()/c.seconds())
			}
		}
		if doubt > doubtfulShare {
			in.lack(OfTiming)
			in.Notes = append(in.Notes, fmt.Sprintf("Broker %d was slow to answer, so the rates of its partitions may be off by %s. "+
				"Use a longer --window.", id, units.Percent(doubt)))
		}
	}
}

// ledBy lists the partitions inspected that a broker leads, topic by topic.
func (in *inspection) ledBy(broker int32) (led []topics.Partition) {
	for _, name := range in.names {
		for id, p := range in.metadata.Topics[name].Partitions {
			if p.Leader == broker {
				led = append(led, topics.Partition{Topic: name, ID: id})
			}
		}
	}
	return led
}

// offsets returns an edge of the partitions for which the brokers give one, and the last error of the others.
func (in *inspection) offsets(ctx context.Context, partitions []topics.Partition, edge topics.Edge) (map[partition]int64, error) {
	offsets := map[partition]int64{}
	if len(partitions) == 0 {
		return offsets, nil
	}

	response, err := topics.OffsetsRequest(partitions, edge).RequestWith(ctx, in.cl)
	if response == nil {
		return offsets, err
	}

	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode == 0 {
				offsets[partition{topic: topic.Topic, id: p.Partition}] = p.Offset
			} else {
				err = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return offsets, err
}

func (in *inspection) sizes(ctx context.Context, broker int32) (map[partition]int64, error) {
	dirs, err := in.admin.DescribeBrokerLogDirs(ctx, broker, nil)
	if err == nil && len(dirs) == 0 && len(in.ledBy(broker)) > 0 { // Older brokers refuse with an empty answer.
		err = kerr.ClusterAuthorizationFailed
	}

	err = cmp.Or(err, dirs.Error()) // The sizes lack the partitions of a disk that has failed.

	sizes := map[partition]int64{}
	dirs.EachPartition(func(p kadm.DescribedLogDirPartition) { sizes[partition{topic: p.Topic, id: p.Partition}] += p.Size })
	return sizes, err
}

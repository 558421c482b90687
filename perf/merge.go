package perf

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// Merge joins runs that loaded one cluster at the same time. Counts and histograms are added, and rates
// are taken over the time from the first start to the last end, by the clocks of the machines that ran them.
// An expectation that any part missed stays missed.
func Merge(parts ...*Result) (*Result, error) {
	merged, err := join(parts)
	if err != nil {
		return nil, err
	}

	merged.judge()
	return merged, merged.checkParts(parts)
}

func join(parts []*Result) (*Result, error) {
	if err := checkMergeable(parts); err != nil {
		return nil, err
	}

	first := slices.MinFunc(parts, func(a, b *Result) int { return a.Started.Compare(b.Started) })
	m := &Result{
		Kind: first.Kind, Version: first.Version, ID: rand.Text()[:12], Mode: first.Mode, Started: first.Started,
		Settings: maps.Clone(parts[0].Settings), Cluster: first.Cluster, Workers: new(Workers), Warnings: []Warning{},
	}

	delete(m.Settings, "worker")
	var errs []error
	var origins []Provenance
	allBegun, firstEnded := 0.0, math.Inf(1)
	for _, part := range parts {
		offset := part.Started.Sub(m.Started).Seconds()
		allBegun = max(allBegun, offset)
		firstEnded = min(firstEnded, offset+part.Flow().Seconds)
		m.addOverview(part)
		errs = append(errs, m.addProduce(part.Produce, offset), m.addEndToEnd(part.EndToEnd))
		m.addConsume(part.Consume, offset)
		m.addChanges(part, offset)
		origins = append(origins, part.Provenance)
	}

	m.Provenance = provenance.Merge(origins)
	m.Series = lineUp(parts, m)
	if together := units.Ratio(max(0, firstEnded-allBegun), m.Flow().Seconds); together < 0.8 && m.Flow().Seconds > 1 {
		m.warn(warning.WindowsDiffer,
			"All parts were running for only %s of the time. The rate is over the whole time, so it is below what they reached together. "+
				"Start them with --workers and --duration.", units.Percent(together))
	}
	return m, errors.Join(errs...)
}

func checkMergeable(parts []*Result) error {
	if len(parts) == 0 {
		return errors.New("there is nothing to merge")
	}

	for i, part := range parts {
		switch {
		case part.Mode != parts[0].Mode || part.Mode == ModeRebalance:
			return fmt.Errorf("a %s run cannot be merged with a %s run", parts[0].Mode, part.Mode)
		case part.Cluster.ID != parts[0].Cluster.ID:
			return errors.New("the runs were on different clusters")
		case slices.ContainsFunc(parts[:i], func(other *Result) bool { return other.ID == part.ID }):
			return errors.New("the same run is given twice")
		case part.Workers != nil && slices.ContainsFunc(parts, func(other *Result) bool {
			return other != part && other.Settings["run-id"] != "" && other.Settings["run-id"] == part.Settings["run-id"]
		}):
			return errors.New("worker 0's result already holds those of the other workers")
		}
	}
	return nil
}

func (r *Result) addOverview(part *Result) {
	r.Workers.Merged++
	if part.Workers != nil {
		r.Workers.Merged += part.Workers.Merged - 1
	}

	r.Topics = slices.Compact(slices.Sorted(slices.Values(append(r.Topics, part.Topics...))))
	r.Interrupted = r.Interrupted || part.Interrupted
	r.Failure = cmp.Or(r.Failure, part.Failure)
	r.Generator.add(part.Generator)
	r.addWatched(part)
	r.addBrokerMetrics(part)

	for _, w := range part.Warnings {
		if !slices.Contains(judged, w.Code) && !slices.Contains(r.Warnings, w) {
			r.Warnings = append(r.Warnings, w)
		}
	}

	for name, value := range r.Settings { // A setting in which the parts differ does not describe the whole.
		if part.Settings[name] != value {
			delete(r.Settings, name)
		}
	}
}

func (r *Result) addProduce(part *Produce, offset float64) error {
	if part == nil {
		return nil
	}

	r.Produce = cmp.Or(r.Produce, new(Produce))
	p := r.Produce
	p.add(part.Flow, offset)
	p.KeyBytes += part.KeyBytes
	p.Failed += part.Failed
	p.Unconfirmed += part.Unconfirmed
	p.Unsent += part.Unsent
	p.Errors = combine(p.Errors, part.Errors, func(e ErrorCount) string { return e.Kind },
		func(sum *ErrorCount, e ErrorCount) { sum.Records += e.Records })

	errs := []error{pool(&p.Latency, part.Latency), pool(&p.SendLatency, part.SendLatency), pool(&p.CommitLatency, part.CommitLatency)}
	if warm := part.Warmup; warm != nil {
		p.Warmup = cmp.Or(p.Warmup, new(Warmup))
		p.Warmup.KeyBytes += warm.KeyBytes
		p.Warmup.Records += warm.Records
		p.Warmup.Bytes += warm.Bytes
		p.Warmup.Seconds = max(p.Warmup.Seconds, warm.Seconds)
		errs = append(errs, pool(&p.Warmup.SendLatency, warm.SendLatency))
	}
	return errors.Join(errs...)
}

func pool(sum **Latency, part *Latency) (err error) {
	*sum, err = PoolLatency(*sum, part)
	return err
}

func (r *Result) addConsume(part *Consume, offset float64) {
	if part == nil {
		return
	}
	r.Consume = cmp.Or(r.Consume, new(Consume))
	c := r.Consume
	c.addFollowing(part)
	c.add(part.Flow, offset)
	c.JoinSeconds = max(c.JoinSeconds, part.JoinSeconds)
	c.MaxPartitionLag = max(c.MaxPartitionLag, part.MaxPartitionLag)
	c.Members = append(c.Members, part.Members...)
	c.Expired += part.Expired
	c.Commits += part.Commits
	c.FailedCommits += part.FailedCommits
	c.CommitError = cmp.Or(part.CommitError, c.CommitError)
}

// addFollowing adds up the lags. It drops them if a part read a topic to which nothing arrived, because the lag of
// the whole is then unknown.
func (c *Consume) addFollowing(part *Consume) {
	unknown := func(c *Consume) bool { return c.Following == nil && c.Records > 0 }

	switch {
	case unknown(c) || unknown(part):
		c.Following = nil
	case part.Following != nil:
		c.Following = cmp.Or(c.Following, new(Following))
		c.Following.StartLag += part.Following.StartLag
		c.Following.FinalLag += part.Following.FinalLag
	}
}

func (r *Result) addEndToEnd(part *EndToEnd) error {
	if part == nil {
		return nil
	}

	r.EndToEnd = cmp.Or(r.EndToEnd, new(EndToEnd))
	e := r.EndToEnd
	e.Lost += part.Lost
	e.Duplicated += part.Duplicated
	e.Reordered += part.Reordered
	e.Redelivered += part.Redelivered
	e.Unacknowledged += part.Unacknowledged
	e.Unordered = e.Unordered || part.Unordered
	e.Unread += part.Unread
	e.Negative += part.Negative
	e.Superseded += part.Superseded
	e.Expired += part.Expired
	e.MaxLag += part.MaxLag
	e.FinalLag += part.FinalLag

	if b := part.Backlog; b != nil {
		sum := *cmp.Or(e.Backlog, &Backlog{DrainSeconds: b.DrainSeconds})
		e.Backlog = &Backlog{Records: sum.Records + b.Records, Bytes: sum.Bytes + b.Bytes}
		if sum.DrainSeconds > 0 && b.DrainSeconds > 0 {
			e.Backlog.DrainSeconds = max(sum.DrainSeconds, b.DrainSeconds)
		}
	}
	return pool(&e.Latency, part.Latency)
}

// add takes in a flow that began so many seconds after this one.
func (f *Flow) add(part Flow, offset float64) {
	// A share group counts only some records of a batch, so the batches are told by their bytes.
	ownBatches, partBatches := units.Ratio(f.WireBytes, f.BatchBytes), units.Ratio(part.WireBytes, part.BatchBytes)
	batches := ownBatches + partBatches
	batched := ownBatches*f.BatchRecords + partBatches*part.BatchRecords
	plainBytes := float64(f.WireBytes)*f.CompressionRatio + float64(part.WireBytes)*part.CompressionRatio
	f.Engine = cmp.Or(f.Engine, part.Engine)
	if f.Engine != part.Engine {
		f.Engine = BatchEngine + "+" + ClientEngine
	}

	f.Records += part.Records
	f.Bytes += part.Bytes
	f.WireBytes += part.WireBytes
	f.BatchRecords = units.Ratio(batched, batches)
	f.BatchBytes = units.Ratio(f.WireBytes, batches)
	f.CompressionRatio = units.Ratio(plainBytes, f.WireBytes)
	f.ThrottleSeconds = max(f.ThrottleSeconds, part.ThrottleSeconds)
	f.TargetPerSec += part.TargetPerSec
	f.setWindow(max(f.Seconds, offset+part.Seconds))

	f.Brokers = combine(f.Brokers, part.Brokers, func(b BrokerShare) int32 { return b.ID }, func(sum *BrokerShare, b BrokerShare) {
		sum.MeanRequestMs = units.Ratio(sum.MeanRequestMs*float64(sum.Requests)+b.MeanRequestMs*float64(b.Requests),
			sum.Requests+b.Requests)
		sum.Records += b.Records
		sum.WireBytes += b.WireBytes
		sum.Requests += b.Requests
		sum.MaxRequestMs = max(sum.MaxRequestMs, b.MaxRequestMs)
		sum.Busy = max(sum.Busy, b.Busy)
	})

	f.Partitions = combine(f.Partitions, part.Partitions, func(p PartitionShare) PartitionShare { p.Records = 0; return p },
		func(sum *PartitionShare, p PartitionShare) { sum.Records += p.Records })
}

// combine adds each of more to the element of sum with the same key, or appends it.
func combine[T any, K comparable](sum, more []T, key func(T) K, add func(*T, T)) []T {
	places := map[K]int{}
	for i, element := range sum {
		places[key(element)] = i
	}

	for _, element := range more {
		if i, ok := places[key(element)]; ok {
			add(&sum[i], element)
		} else {
			places[key(element)], sum = len(sum), append(sum, element)
		}
	}
	return sum
}

// lineUp puts each point into the stretch of the merged run that holds its middle.
func lineUp(parts []*Result, merged *Result) []Point {
	width, end := 1.0, merged.Flow().Seconds
	for _, part := range parts {
		for _, p := range part.Series {
			width = max(width, math.Round(p.Seconds))
		}
	}

	width = max(width, math.Ceil(end/run.MostPoints))
	stretches := map[float64]*Point{}
	for _, part := range parts {
		for _, p := range part.Series {
			p.At += part.Started.Sub(merged.Started).Seconds()
			at := math.Floor((p.At+p.Seconds/2)/width) * width
			stretch := cmp.Or(stretches[at], &Point{At: at})
			(*run.Point)(stretch).Overlay(run.Point(p))
			stretch.Seconds, stretches[at] = min(width, max(stretch.Seconds, p.At+p.Seconds-at)), stretch
		}
	}

	var points []Point
	for _, at := range slices.Sorted(maps.Keys(stretches)) {
		points = append(points, *stretches[at])
	}
	return points
}

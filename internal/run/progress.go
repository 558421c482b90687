package run

import (
	"context"
	"time"

	"github.com/kperf/kperf/internal/load/consume"
)

// Stage is a part of a run. The stages are in the order in which they come.
type Stage int

// The stages.
const (
	stageIdle Stage = iota
	StageFill
	StageWarmup
	StageMeasure
)

// Progress is the state of a run under way, over all its workloads. Its counts include the warm-up.
type Progress struct {
	Stage    Stage
	Elapsed  time.Duration // since the first stage began
	Fraction float64       // of the stage, from 0 to 1

	Acknowledged, Bytes, KeyBytes, Failed int64
	Consumed, ConsumedBytes               int64
	Join                                  time.Duration
	Lag                                   int64

	LatencySeconds float64
	Slowest, P99   time.Duration
	Latency        *RecentLatency
	Readers        *Readers
}

// Readers describes a run's consumers when asked, because there may be many.
type Readers struct{ workloads []*workload }

// Members returns the members of every group that has begun to read.
func (r *Readers) Members() (members []consume.Member) {
	for _, w := range r.workloads {
		members = append(members, w.recorder.members()...)
	}
	return members
}

// RecentLatency gives a run's latency over intervals of the caller's choice.
type RecentLatency struct{ workloads []*workload }

// CutP99 returns the worst workload's p99 from schedule, over the records acknowledged since the last call.
func (l *RecentLatency) CutP99() (worst time.Duration) {
	for _, w := range l.workloads {
		worst = max(worst, w.recorder.cutP99())
	}
	return worst
}

// add takes in another workload. The counts are summed, and of the latencies the worst stands.
func (p *Progress) add(other Progress) {
	switch {
	case other.Stage > p.Stage:
		p.Stage = other.Stage
		p.Fraction = other.Fraction
	case other.Stage == p.Stage:
		p.Fraction = min(p.Fraction, other.Fraction)
	}
	p.Elapsed = max(p.Elapsed, other.Elapsed)

	p.Acknowledged += other.Acknowledged
	p.Bytes += other.Bytes
	p.KeyBytes += other.KeyBytes
	p.Failed += other.Failed
	p.Consumed += other.Consumed
	p.ConsumedBytes += other.ConsumedBytes
	p.Lag += other.Lag
	p.LatencySeconds += other.LatencySeconds

	p.Join = max(p.Join, other.Join)
	p.Slowest = max(p.Slowest, other.Slowest)
	p.P99 = max(p.P99, other.P99)
}

// recording is the probe that cuts every workload's series on the same seconds, and reports their progress.
type recording struct {
	run      *run
	fraction float64 // the highest so far in this stage
	stage    Stage
}

func (p *recording) sample(_ context.Context, wholeSecond time.Time) {
	all := Progress{Latency: &RecentLatency{workloads: p.run.workloads}, Readers: &Readers{workloads: p.run.workloads}}
	active := false
	for _, w := range p.run.workloads {
		progress, stopped := w.recorder.observe(wholeSecond)
		all.add(progress)
		active = active || progress.Stage != stageIdle && !stopped
	}

	// A workload that starts late must not put the progress back.
	if all.Stage == p.stage {
		all.Fraction = max(all.Fraction, p.fraction)
	}
	p.stage, p.fraction = all.Stage, all.Fraction

	if active && p.run.env.Progress != nil {
		p.run.env.Progress(all)
	}
}

package perf

import (
	"time"

	"github.com/kperf/kperf/internal/run"
)

// Stage is a part of a run.
type Stage string

// The stages of a run.
const (
	StageFill    Stage = "fill" // writing what will be read
	StageWarmup  Stage = "warmup"
	StageMeasure Stage = "measure"
)

// Progress is the state of a run under way. Its counts include the warm-up. Of a mix it has the sum of the
// workloads' counts, and the worst of their latencies.
type Progress struct {
	Stage    Stage
	Elapsed  time.Duration // since the first stage began
	Fraction float64       // of the stage, from 0 to 1

	Acknowledged, Bytes     int64
	KeyBytes                int64 // the part of Bytes
	Failed                  int64 // with the unconfirmed
	Consumed, ConsumedBytes int64
	Join                    time.Duration // that the consumers took, before Elapsed began
	Lag                     int64         // records that the slowest group has yet to read

	LatencySeconds float64       // from send, summed over the acknowledged records
	Slowest        time.Duration // from send, since the last Progress
	P99            time.Duration // from schedule, in the last whole second

	latency *run.RecentLatency
	readers *run.Readers
}

// Members returns what each consumer has read in the measurement so far, without its partitions. Call it from [Runner.Progress].
func (p Progress) Members() (members []Member) {
	if p.readers == nil {
		return nil
	}
	for _, m := range p.readers.Members() {
		members = append(members, Member{Group: m.Group, Number: m.Number, Records: m.Records, Bytes: m.Bytes})
	}
	return members
}

// CutP99 returns the p99 from schedule of the records acknowledged since it was last called in this run, or else since
// the fill. It is 0 if there were none. Call it from [Runner.Progress], to get the p99 of an interval of your own.
func (p Progress) CutP99() time.Duration {
	if p.latency == nil {
		return 0
	}
	return p.latency.CutP99()
}

var stages = map[run.Stage]Stage{run.StageFill: StageFill, run.StageWarmup: StageWarmup, run.StageMeasure: StageMeasure}

func describeProgress(p run.Progress) Progress {
	return Progress{
		Stage:          stages[p.Stage],
		Elapsed:        p.Elapsed,
		Fraction:       p.Fraction,
		Acknowledged:   p.Acknowledged,
		Bytes:          p.Bytes,
		KeyBytes:       p.KeyBytes,
		Failed:         p.Failed,
		Consumed:       p.Consumed,
		ConsumedBytes:  p.ConsumedBytes,
		Join:           p.Join,
		Lag:            p.Lag,
		LatencySeconds: p.LatencySeconds,
		Slowest:        p.Slowest,
		P99:            p.P99,
		latency:        p.Latency,
		readers:        p.Readers,
	}
}

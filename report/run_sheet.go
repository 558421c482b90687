package report

import (
	"fmt"
	"math"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func (v runView) sheet() *sheet {
	s := new(sheet)
	s.newRow()
	s.text("topic", v.Settings["topic"])
	s.run(v.Result)
	return s
}

// run adds the columns of a run to the last row.
func (s *sheet) run(r *perf.Result) {
	s.text("mode", string(r.Mode))
	s.text("engine", string(r.Flow().Engine))
	flow := func(prefix string, f perf.Flow) {
		s.count(prefix+"records", f.Records)
		s.number(prefix+"seconds", f.Seconds)
		s.number(prefix+"records_per_sec", f.RecordsPerSec)
		s.number(prefix+"mb_per_sec", f.BytesPerSec/units.MB)
		s.count(prefix+"bytes", f.Bytes)
		s.count(prefix+"wire_bytes", f.WireBytes)
		s.number(prefix+"achieved_batch_bytes", f.BatchBytes)
	}

	latency := func(prefix string, l *perf.Latency) {
		if l == nil {
			return
		}
		for i, value := range []float64{l.Mean, l.P50, l.P95, l.P99, l.P999, l.Max} {
			s.number(prefix+[]string{"mean", "p50", "p95", "p99", "p999", "max"}[i]+"_ms", value)
		}
	}

	if r.Produce != nil || r.Consume != nil {
		flow("", r.Flow())
	}

	if p := r.Produce; p != nil {
		s.count("failed_records", p.Failed)
		s.count("unconfirmed_records", p.Unconfirmed)
		s.count("unsent_records", p.Unsent)
		latency("", p.Latency)
		latency("send_", p.SendLatency)
		latency("commit_", p.CommitLatency)
	}

	if c := r.Consume; c != nil {
		s.number("join_seconds", c.JoinSeconds)
	}

	if e := r.EndToEnd; e != nil {
		flow("consume_", r.Consume.Flow)
		latency("e2e_", e.Latency)
		s.count("lost_records", e.Lost)
		s.count("duplicated_records", e.Duplicated)
		if !e.Unordered {
			s.count("reordered_records", e.Reordered)
		}
		s.count("max_lag_records", e.MaxLag)
		if e.Unordered || e.Redelivered > 0 {
			s.count("redelivered_records", e.Redelivered)
			s.count("unacknowledged_records", e.Unacknowledged)
		}
		if e.Superseded+e.Expired > 0 {
			s.count("superseded_records", e.Superseded)
			s.count("expired_records", e.Expired)
		}
	}

	s.number("generator_cpu_seconds", r.Generator.CPUSeconds)
	s.text("limited_by", string(r.Verdict.Limiter))
	if r.Verdict.Resource != "" {
		s.text("resource", string(r.Verdict.Resource))
	}
	if r.Warned(warning.FollowersBehind) {
		s.number("replicated_mb_per_sec", r.ReplicatedBytesPerSec()/units.MB)
	}
	if len(r.Expectations) > 0 {
		s.text("expectations_met", fmt.Sprint(r.Met()))
	}
	s.text("failure", r.Failure)
	s.disruptions(r)
}

// disruptions adds the worst figures of a run's disruptions to the last row. A time that was not always seen is left empty.
func (s *sheet) disruptions(run *perf.Result) {
	impacts := runView{run}.drill().impacts()
	if len(impacts) == 0 {
		return
	}

	var resync float64
	for _, i := range impacts {
		resync = max(resync, secondsOr(i.ResyncSeconds, math.Inf(1)))
	}

	s.count("disruptions", int64(len(impacts)))
	s.count("unrecovered_disruptions", int64(len(only(impacts, impact.unrecovered))))
	s.finite("recovery_seconds", secondsOr(worstOf(impacts).RecoverySeconds, math.Inf(1)))
	s.finite("write_gap_seconds", secondsOr(longestWriteGap(impacts), math.Inf(1)))
	s.finite("resync_seconds", resync)
}

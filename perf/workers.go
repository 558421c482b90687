package perf

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/warning"
)

// summarizeWorker returns what a worker hands in to worker 0.
func summarizeWorker(measured *run.Measured) (summaries []json.RawMessage, err error) {
	for _, outcome := range measured.Outcomes {
		summary, err := json.Marshal(describe(outcome, measured.Interrupted))
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

// judgeWorkload returns the judged result of a run's workload. On worker 0 of several, that is the sum of all.
func judgeWorkload(measured *run.Measured, workload int) (*Result, error) {
	outcome := measured.Outcomes[workload]
	own := describe(outcome, measured.Interrupted)
	if outcome.Config.Workers == 1 || outcome.Config.Worker > 0 {
		own.judge()
		return own, nil
	}

	parts := []*Result{own}
	indexes := []int{0}
	for _, share := range measured.HandedIn {
		part := new(Result)
		if err := json.Unmarshal(share.Results[workload], part); err != nil {
			return nil, fmt.Errorf("worker %d's result is damaged: %w", share.Worker, err)
		}

		parts = append(parts, part)
		indexes = append(indexes, share.Worker)
	}

	merged, err := join(parts)
	if err != nil {
		return nil, err
	}

	merged.noteAbsent(measured)
	merged.judge()
	for i, part := range parts {
		merged.blameWorker(indexes[i], part)
	}
	return merged, nil
}

// noteAbsent fails a merged result that lacks a part of its load.
func (r *Result) noteAbsent(measured *run.Measured) {
	r.Workers.Missing = measured.MissingWorkers

	var reason string
	switch {
	case measured.Lost != nil:
		reason = measured.Lost.Error()
		r.Interrupted = measured.Interrupted // Another worker's interrupt is a failure of this one's run.
	case len(measured.MissingWorkers) > 0:
		indexes := strings.ReplaceAll(strings.Trim(fmt.Sprint(measured.MissingWorkers), "[]"), " ", ", ")
		reason = "worker " + indexes + " never came, died or had other settings"
	default:
		return
	}
	r.Failure = strings.TrimSpace("This result is partial: " + reason + ". " + r.Failure)
}

// blameWorker puts a shortfall down to the generator if it limited any one worker. The sum can hide that, because the
// other workers keep the brokers busy.
func (r *Result) blameWorker(index int, part *Result) {
	if !slices.Contains([]Limiter{ByCluster, ByRoundTrip, ByUnknown}, r.Verdict.Limiter) || r.Verdict.Resource != "" {
		return
	}

	part.judge()
	if part.Verdict.Limiter != ByGenerator {
		return
	}

	r.Verdict = part.Verdict
	r.Verdict.Evidence = fmt.Sprintf("on worker %d, %s", index, part.Verdict.Evidence)
	r.warnOfGenerator()
}

func (r *Result) warnOfGenerator() {
	r.warn(warning.GeneratorBound, "The generator was the limit, not the cluster: %s. %s", r.Verdict.Evidence, r.Verdict.Next)
}

package perf

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/run"
)

// summarizeWorker returns what a worker hands in to worker 0.
func summarizeWorker(measured *run.Measured) (json.RawMessage, error) {
	return json.Marshal(describe(measured.Outcomes[0], measured.Interrupted))
}

// joinWorkers merges worker 0's result with those that the others handed in.
func joinWorkers(own *Result, measured *run.Measured) (*Result, error) {
	parts := []*Result{own}
	for _, data := range measured.HandedIn {
		part := new(Result)
		if err := json.Unmarshal(data, part); err != nil {
			return nil, fmt.Errorf("a worker's result is damaged: %w", err)
		}
		parts = append(parts, part)
	}

	merged, err := join(parts)
	if err != nil || len(measured.MissingWorkers) == 0 {
		return merged, err
	}

	merged.Workers.Missing = measured.MissingWorkers
	indexes := strings.ReplaceAll(strings.Trim(fmt.Sprint(measured.MissingWorkers), "[]"), " ", ", ")
	partial := "This result is partial: worker " + indexes + " never came, died or had other settings. "
	merged.Failure = strings.TrimSpace(partial + merged.Failure)
	return merged, nil
}

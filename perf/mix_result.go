package perf

import (
	"maps"
	"slices"
	"time"
)

// MixResult is one run of several workloads. Its times count from the start of the measurement.
type MixResult struct {
	Kind    string    `json:"kind"` // "mix"
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"` // until the last workload ended
	Command string    `json:"command,omitempty"`
	Provenance

	Settings  Settings         `json:"settings"` // those that the workloads share, and no secret
	Cluster   Cluster          `json:"cluster"`
	Workloads []WorkloadResult `json:"workloads"`
	Generator Generator        `json:"generator"`

	Verdict     MixVerdict `json:"verdict"`
	Events      []Event    `json:"events"`
	Warnings    []Warning  `json:"warnings"` // one on each subject, naming the workloads unless it is about all
	Interrupted bool       `json:"interrupted,omitempty"`
	// Failure is that of the workload that fared worst, with its name.
	Failure string `json:"failure,omitempty"`
}

// WorkloadResult is one workload of a mix. The times of its run count from its own start, and the
// run's Generator is what kperf used for all workloads in that time.
type WorkloadResult struct {
	Name         string  `json:"name"`
	StartSeconds float64 `json:"start_seconds"`
	Run          *Result `json:"run"`
}

// MixVerdict says what limited a mix, and in which workload that showed. It names none if all got their rates.
type MixVerdict struct {
	Verdict
	Workload string `json:"workload,omitempty"`
}

// ResultKind returns "mix".
func (*MixResult) ResultKind() string { return "mix" }

// Met reports whether every workload met all its expectations.
func (m *MixResult) Met() bool {
	return !slices.ContainsFunc(m.Workloads, func(w WorkloadResult) bool { return !w.Run.Met() })
}

// Run returns the run of the workload with the given name, or nil.
func (m *MixResult) Run(name string) *Result {
	for _, w := range m.Workloads {
		if w.Name == name {
			return w.Run
		}
	}
	return nil
}

// Total returns the workloads added up as one run: their counts and histograms together, over the whole time.
// Its verdict, warnings and failure are those of the mix, and each expectation has its workload's name in front.
// A damaged histogram leaves its latency out.
func (m *MixResult) Total() *Result {
	total := &Result{
		Kind:        "run",
		Version:     1,
		ID:          m.ID,
		Mode:        ModeConsume,
		Started:     m.Started,
		Provenance:  m.Provenance,
		Settings:    maps.Clone(m.Settings),
		Cluster:     m.Cluster,
		Generator:   m.Generator,
		Verdict:     m.Verdict.Verdict,
		Warnings:    slices.Clone(m.Warnings),
		Interrupted: m.Interrupted,
		Failure:     m.Failure,
	}

	var runs []*Result
	for _, w := range m.Workloads {
		runs = append(runs, w.Run)
		total.addWorkload(w)
	}
	total.Series = lineUp(runs, total)

	switch {
	case total.EndToEnd != nil:
		total.Mode = ModeEndToEnd
	case total.Produce != nil:
		total.Mode = ModeProduce
	}
	return total
}

func (r *Result) addWorkload(w WorkloadResult) {
	_ = r.addProduce(w.Run.Produce, w.StartSeconds)
	_ = r.addEndToEnd(w.Run.EndToEnd)
	r.addConsume(w.Run.Consume, w.StartSeconds)
	r.addChanges(w.Run, w.StartSeconds)
	r.addWatched(w.Run)
	r.addBrokerMetrics(w.Run)
	r.Workers = w.Run.Workers

	for _, e := range w.Run.Expectations {
		e.Expression = w.Name + ": " + e.Expression
		r.Expectations = append(r.Expectations, e)
	}
}

package perf

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// judge draws the conclusions about the whole from workloads that have been judged.
func (m *MixResult) judge() {
	m.gatherWarnings()
	m.judgeGenerator()

	worst := m.Workloads[0]
	for _, w := range m.Workloads[1:] {
		if w.Run.faresWorseThan(worst.Run) {
			worst = w
		}
	}
	if worst.Run.Failure != "" {
		m.Failure = worst.Name + ": " + worst.Run.Failure
	}

	switch {
	case worst.Run.strain() > unstrained:
		m.Verdict = MixVerdict{Verdict: worst.Run.Verdict, Workload: worst.Name}
	case !slices.ContainsFunc(m.Workloads, func(w WorkloadResult) bool { return w.Run.Verdict.Limiter == "" }):
		m.Verdict.Limiter = ByThrottle
		m.Verdict.Evidence = "every workload kept its rate, so the cluster may carry more"
	}
}

// strain is how hard a workload was pressed, from least to most.
type strain int

const (
	unstrained    strain = iota
	flatOut              // It had no rate to keep, and went as fast as it could.
	shortOfDemand        // It missed its rate, or something fell behind.
	failed
	recordsHarmed // Its own records failed or were lost, which may be why others failed.
)

// unsustained lists the warnings of a load that could not go on for ever.
var unsustained = []WarningCode{warning.RateMissed, warning.LatencyGrowing, warning.ConsumersBehind, warning.FollowersBehind}

func (r *Result) strain() strain {
	harmed := r.Produce != nil && len(r.Produce.Errors) > 0 || r.EndToEnd != nil && r.EndToEnd.Lost > 0

	switch {
	case r.Failure != "" && harmed:
		return recordsHarmed
	case r.Failure != "":
		return failed
	case slices.ContainsFunc(unsustained, r.Warned):
		return shortOfDemand
	case r.Verdict.Limiter != ByThrottle && r.Verdict.Limiter != ByArrivals && r.Verdict.Limiter != "":
		return flatOut
	}
	return unstrained
}

// faresWorseThan orders runs by their strain, and then by how far they fell short of their rates.
func (r *Result) faresWorseThan(other *Result) bool {
	if r.strain() != other.strain() {
		return r.strain() > other.strain()
	}
	return r.shortfall() > other.shortfall()
}

func (r *Result) shortfall() float64 {
	if !r.Warned(warning.RateMissed) {
		return 0
	}
	return 1 - r.Flow().RecordsPerSec/r.Flow().TargetPerSec
}

// judgeGenerator warns where the workloads may have slowed each other inside kperf, which would pass for the cluster's doing.
func (m *MixResult) judgeGenerator() {
	busiest := m.Generator
	for _, w := range m.Workloads {
		if w.Run.Generator.Busy > busiest.Busy && w.Run.Flow().Seconds >= 1 {
			busiest = w.Run.Generator
		}
	}
	if busiest.Busy < busyGenerator || len(m.Workloads) == 1 {
		return
	}

	liftable := slices.ContainsFunc(m.Workloads, func(w WorkloadResult) bool { return w.Run.batchWouldLift() })
	remedy := settings.LiftAdvice("Run it on a machine with more cores, or with --workers on more machines.", liftable)

	m.Warnings = slices.DeleteFunc(m.Warnings, func(w Warning) bool { return w.Code == warning.GeneratorBound })
	m.Warnings = append(m.Warnings, Warning{Code: warning.GeneratorBound, Message: fmt.Sprintf(
		"kperf used %s of its %s, so the workloads slowed each other inside kperf, and not only in the cluster. %s",
		units.Percent(busiest.Busy), units.Plural(busiest.Cores, "core"), remedy)})
}

// gatherWarnings keeps the first warning on each subject, and says which workloads had one.
func (m *MixResult) gatherWarnings() {
	type subject struct {
		first     Warning
		workloads []string
		varies    bool
	}

	var subjects []*subject
	byName := map[string]*subject{}
	for _, w := range m.Workloads {
		for _, warned := range w.Run.Warnings {
			name := warning.Subject(warned.Code, warned.Message)
			if byName[name] == nil {
				byName[name] = &subject{first: warned}
				subjects = append(subjects, byName[name])
			}

			s := byName[name]
			s.workloads = slices.Compact(append(s.workloads, w.Name))
			s.varies = s.varies || warned != s.first
		}
	}

	const mostNames = 3
	m.Warnings = []Warning{}
	for _, s := range subjects {
		gathered := s.first
		switch {
		case s.varies && len(s.workloads) > 1:
			others := units.Some(s.workloads[1:], mostNames)
			gathered.Message = fmt.Sprintf("%s, and likewise %s: %s", s.workloads[0], others, s.first.Message)
		case len(s.workloads) < len(m.Workloads):
			gathered.Message = units.Some(s.workloads, mostNames) + ": " + s.first.Message
		}
		m.Warnings = append(m.Warnings, gathered)
	}
}

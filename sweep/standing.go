package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// withStandingFaults returns the load as a search runs it, and warnings of what that changed. The steps are too short
// for a drill, so a fault that lasts is in place before each, and one that passes is left out, as is any bound on recovery.
func (l load) withStandingFaults() (load, []perf.Warning) {
	l = l.clone()

	var kept, moved, leftOut []string
	for _, text := range fault.Split(l.Settings[settings.Fault]) {
		f, err := fault.Parse(text)

		switch {
		case err != nil, f.Standing && f.Lasting(): // A mistake is reported when the settings are resolved.
			kept = append(kept, text)
		case f.Lasting():
			moved = append(moved, "'"+f.String()+"'")
			f.At, f.Standing = 0, true
			kept = append(kept, f.String())
			if where := l.Origins[text]; where != "" {
				l.Origins[f.String()] = where
			}
		default:
			leftOut = append(leftOut, "'"+f.String()+"'")
		}
	}

	if len(kept) > 0 {
		l.Settings[settings.Fault] = strings.Join(kept, "\n")
	} else if len(leftOut) > 0 {
		delete(l.Settings, settings.Fault)
	}

	withoutRecovery := func(texts []string) []string {
		return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
			e, err := expect.Parse(text)
			ofRecovery := err == nil && e.Source == expect.Recovery
			if ofRecovery && !slices.Contains(leftOut, text) {
				leftOut = append(leftOut, text)
			}
			return ofRecovery
		})
	}
	l.Expect = withoutRecovery(l.Expect)
	for i, w := range l.Workloads {
		l.Workloads[i].Expect = withoutRecovery(w.Expect)
	}
	return l, standingWarnings(moved, leftOut)
}

func standingWarnings(moved, leftOut []string) []perf.Warning {
	var sentences []string
	if len(moved) > 0 {
		sentences = append(sentences, fmt.Sprintf("It reads the time of %s as 'before'.", units.Some(moved, mostNames)))
	}
	if len(leftOut) > 0 {
		sentences = append(sentences, fmt.Sprintf("It leaves out %s.", units.Some(leftOut, mostNames)))
	}
	if len(sentences) == 0 {
		return nil
	}

	return []perf.Warning{{Code: warning.SettingIgnored, Message: "The steps of a search are too short for a drill. " +
		strings.Join(sentences, " ") + " To test the failover itself, use `kperf run` at the rate that was found."}}
}

// faultsOf lists the faults that were in place during a step. Its settings lack those that were skipped.
func faultsOf(step *perf.Result) (deeds []string) {
	for _, f := range fault.Read(step.Settings[settings.Fault]) {
		deeds = append(deeds, f.Deed())
	}
	return deeds
}

package perf

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/run/disruption"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// hundredths rounds a time to the precision of the series. Adding 0 turns -0 into 0.
func hundredths(d time.Duration) float64 { return math.Round(d.Seconds()*100)/100 + 0 }

func hundredthsIfKnown(d *time.Duration) *float64 {
	if d == nil {
		return nil
	}
	return new(hundredths(*d))
}

func describeEvent(happened run.Happened) Event {
	event := Event{
		At:         hundredths(happened.After),
		Kind:       EventKind(happened.Kind),
		Workload:   happened.Workload,
		Partitions: happened.Partitions,
		Text:       happened.Text,
	}
	if happened.Broker != disruption.NoBroker {
		event.Broker = &happened.Broker
	}
	return event
}

func (d describer) disruptions() (described []Disruption) {
	for _, found := range d.Disruptions {
		one := Disruption{
			At:              hundredths(found.At().Sub(d.Origin)),
			Cause:           found.Cause,
			Planned:         found.Planned,
			RecoverySeconds: hundredthsIfKnown(found.Recovery),
			Unrecovered:     found.Unrecovered,
			ResyncSeconds:   hundredthsIfKnown(found.Resync),
			Before:          d.phase(found.Before),
			During:          d.phase(found.During),
			After:           d.phase(found.After),
		}
		if d.Sent != nil && d.Config.Client.Producer.Acks != client.AcksNone && found.During.Length > 0 {
			one.WriteGapSeconds = new(hundredths(found.WriteGap))
		}
		described = append(described, one)
	}
	return described
}

func (d describer) phase(p disruption.Phase) Phase {
	if p.Length == 0 {
		return Phase{}
	}

	return Phase{
		At:            hundredths(p.From.Sub(d.Origin)),
		Seconds:       hundredths(p.Length),
		RecordsPerSec: units.Ratio(p.Records, p.Length.Seconds()),
		BytesPerSec:   units.Ratio(p.Bytes, p.Length.Seconds()),
		P99:           units.Milliseconds(p.P99),
		EndToEndP99:   units.Milliseconds(p.EndToEndP99),
		MaxLag:        p.MaxLag,
		Errors:        p.Errors,
		Refusals:      p.Refusals,
	}
}

// onlyDrilled reports whether the run had faults, and they caused all its disruptions.
func (r *Result) onlyDrilled() bool {
	return r.drilled() && !slices.ContainsFunc(r.Disruptions, Disruption.unplanned)
}

func (r *Result) warnOfChanges() {
	changed := slices.IndexFunc(r.Events, func(e Event) bool { return e.Kind != EventFault || e.Broker != nil })

	switch {
	case changed >= 0 && r.onlyDrilled():
		r.warn(warning.ClusterChanged, "The drill changed the cluster, so the figures of the whole run mix the calm with the "+
			"disruption. Each disruption has figures of its own.")

	case r.outranFollowers():
		r.warn(warning.ClusterChanged, "Under this load, replicas left the ISR.")

	case changed >= 0:
		first := Disruption{At: r.Events[changed].At, Cause: r.Events[changed].Text}
		if unplanned := slices.IndexFunc(r.Disruptions, Disruption.unplanned); unplanned >= 0 {
			first = r.Disruptions[unplanned]
		}
		r.warn(warning.ClusterChanged, "The cluster changed under the run: %s, %s. The figures mix the time before with the "+
			"time after, so they are no fair sample of either.", when(first.At), first.Cause)

	case len(r.Disruptions) > 0 && !slices.ContainsFunc(r.Disruptions, Disruption.felt):
		r.warn(warning.FaultUnseen, "After the drill's command no broker went, no leader moved and the load did not suffer. "+
			"Check that it did what you meant it to.")
	}
}

func (d Disruption) unplanned() bool { return !d.Planned }

func (d Disruption) felt() bool { return d.RecoverySeconds == nil || *d.RecoverySeconds > 0 }

func when(seconds float64) string {
	if seconds < 0 {
		return "in the warm-up"
	}
	return fmt.Sprintf("at %s s", units.Grouped(seconds, 1))
}

// recoveryFigure is the longest recovery, in milliseconds.
func (r *Result) recoveryFigure() (float64, string, bool) {
	if len(r.Disruptions) == 0 {
		return 0, "no disruption to recover from", false
	}

	if r.Warned(warning.FaultUnseen) {
		return 0, "no sign that the command did anything", false
	}

	var longest float64
	for _, d := range r.Disruptions {
		if d.RecoverySeconds == nil {
			return 0, fmt.Sprintf("no recovery from %q: %s", d.Cause, d.Unrecovered), false
		}
		longest = max(longest, *d.RecoverySeconds)
	}
	return 1000 * longest, units.Grouped(longest, 1) + " s", true
}

package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// answer says whether the workloads recovered, at what cost, and under which standing faults they ran.
func (d drill) answer() (lines []string) {
	if len(d.disruptions) > 0 {
		lines = append(lines, d.recoverySentence()+d.resyncSentence()+d.writeGapSentence()+d.lossSentence())
	}
	if note := d.standingNote(); note != "" {
		lines = append(lines, note)
	}
	return lines
}

// standingNote names the faults that were in place before the warm-up. They are settings, and cause no event.
// It is empty if there were none.
func (d drill) standingNote() string {
	var deeds []string
	for _, f := range fault.Read(d.workloads[0].Run.Settings[settings.Fault]) {
		if f.Standing {
			deeds = append(deeds, f.Deed())
		}
	}
	return when(len(deeds) > 0, "In place for the whole run: "+units.Some(deeds, mostNames)+".")
}

// name quotes a disruption's cause, which may be a command such as "kill broker 2" or a clause such as "broker 2 is down".
func (i impact) name() string {
	return fmt.Sprintf(`"%s" at %s s%s`, i.Cause, clockText(i.at()), when(!i.Planned, " (unplanned)"))
}

func (d drill) recoverySentence() string {
	worst := worstOf(d.impacts())
	if worst.unrecovered() {
		return d.noRecoverySentence(worst)
	}

	several := len(d.disruptions) > 1
	inMix := len(d.workloads) > 1
	cause := either(several, units.Plural(len(d.disruptions), "disruption"), worst.name())
	took := units.Seconds(*worst.RecoverySeconds)

	switch {
	case *worst.RecoverySeconds == 0:
		return either(every(d.impacts(), impact.onlyReads), "The rate", "Latency and lag") + " stayed normal through " + cause + "."
	case inMix:
		return fmt.Sprintf("Recovered within %s from %s. The slowest was %s%s.",
			took, cause, worst.workload.Name, when(several, ", after "+worst.name()))
	case several:
		return fmt.Sprintf("Recovered from %s. The slowest took %s, after %s.", cause, took, worst.name())
	}
	return fmt.Sprintf("Recovered in %s from %s.", took, cause)
}

// noRecoverySentence does not say that there was none: the run may have been too short to tell.
func (d drill) noRecoverySentence(worst impact) string {
	cause := worst.name()
	if len(d.disruptions) > 1 {
		unrecovered := only(d.disruptions, func(one disruption) bool { return worstOf(one).unrecovered() })
		cause = fmt.Sprintf("%d of %d disruptions, such as %s", len(unrecovered), len(d.disruptions), cause)
	}

	var where string
	if len(d.workloads) > 1 {
		unrecovered := only(d.impacts(), impact.unrecovered)
		reasonsDiffer := len(groupBy(unrecovered, impact.whyUnrecovered)) > 1
		where = " in " + units.Some(workloadNames(unrecovered), mostNames)
		cause += when(reasonsDiffer, ". In "+worst.workload.Name)
	}
	return fmt.Sprintf("No recovery was seen%s from %s: %s", where, cause, sentenceEnd(worst.whyUnrecovered()))
}

// workloadNames lists each workload once.
func workloadNames(impacts []impact) (names []string) {
	for _, group := range groupBy(impacts, func(i impact) string { return i.workload.Name }) {
		names = append(names, group[0].workload.Name)
	}
	return names
}

func sentenceEnd(text string) string { return strings.TrimSuffix(text, ".") + "." }

// resyncSentence keeps the clients' recovery from passing for the cluster's.
func (d drill) resyncSentence() string {
	resynced := every(d.impacts(), func(i impact) bool { return i.ResyncSeconds != nil })
	return when(!resynced, " The replicas were not all seen back in the ISR.")
}

func (d drill) writeGapSentence() string {
	gap := longestWriteGap(d.impacts())
	if gap == nil {
		return ""
	}
	return " The longest write gap was " + units.Seconds(*gap) + "."
}

// lossSentence is about the whole run, and vouches only for the workloads that checked their records.
func (d drill) lossSentence() string {
	var lost, failed int64
	var writers int
	var checked []string
	var unknown bool
	for _, w := range d.workloads {
		if p := w.Run.Produce; p != nil {
			writers++
			failed += p.Failed + p.Unconfirmed
		}
		if e := w.Run.EndToEnd; e != nil {
			checked = append(checked, w.Name)
			lost += e.Lost
			unknown = unknown || lossUnknown(w.Run)
		}
	}

	var text string
	scope := when(len(checked) < writers, " in "+units.Some(checked, mostNames)+" (only e2e checks that)")
	switch {
	case writers == 0:
		return ""
	case len(checked) == 0:
		text = "Loss was not checked (only e2e does that)"
	case lost > 0:
		text = units.Plural(lost, "record") + either(lost == 1, " was", " were") + " lost" + scope
	case unknown:
		text = "Some records were never read, so a loss cannot be ruled out"
	default:
		text = "No acknowledged record was lost" + scope
	}
	return " " + text + when(failed > 0, "; "+units.Plural(failed, "record")+" failed or stayed unconfirmed") + "."
}

package settings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// noEnd stands for the end of a lasting fault, and of a run whose length is not known beforehand.
const noEnd = time.Duration(math.MaxInt64)

// drill checks the faults of a run one by one, each against the cluster, the clock and those before it.
type drill struct {
	*Config
	end time.Duration

	kept     []placedFault
	skipped  []skippedFault
	problems problem.List
	absent   problem.List // targets that this cluster lacks, and that another cell of a sweep may have
}

type skippedFault struct {
	placedFault
	reason string
}

// checkFaults refuses the faults that cannot happen in a run that ends at the given time, or drops them if they are optional.
// The expectations must be in place. If only targets are missing, its error is an ImpossibleError.
func (c *Config) checkFaults(end time.Duration) error {
	if len(c.faults) == 0 {
		delete(c.Effective, Fault)
		return nil
	}

	d := drill{Config: c, end: end}
	for _, f := range c.faults {
		d.admit(f)
	}
	if len(d.problems) > 0 {
		return append(d.problems, d.absent...)
	}

	c.setFaults(d.kept)
	c.Effective[Fault] = fault.Join(c.Faults)
	if len(c.Faults) == 0 {
		delete(c.Effective, Fault)
	}

	d.noteSkipped()
	c.noteNoLoss()

	if len(d.absent) > 0 {
		return ImpossibleError{d.absent}
	}
	return nil
}

func (d *drill) admit(f placedFault) {
	refusals := &d.problems
	obstacle := d.wrongCluster(f)
	if missing := d.missingTarget(f); obstacle == "" && missing != "" {
		obstacle = missing
		refusals = &d.absent
	}
	obstacle = cmp.Or(obstacle, d.tooLate(f), d.leavesNoBroker(f))

	switch mistake := cmp.Or(unsaved(f), d.notSlower(f), d.overlap(f)); {
	case obstacle != "" && f.Optional:
		d.skipped = append(d.skipped, skippedFault{f, obstacle})
	case obstacle != "":
		refusals.Add(f.where, "%s: %s", f.quoted(), obstacle)
	case mistake != "":
		d.problems.Add(f.where, "%s: %s", f.quoted(), mistake)
	default:
		d.kept = append(d.kept, f)
	}
}

func (d *drill) wrongCluster(f placedFault) string {
	if !d.Remote() || f.Action == fault.Run {
		return ""
	}
	return fmt.Sprintf("kperf can %s only brokers that it starts; on a running cluster, use a command of your own, "+
		"as in '30s run kubectl delete pod kafka-2'", f.Action)
}

func (d *drill) missingTarget(f placedFault) string {
	switch {
	case f.Action == fault.Run || len(d.Cluster.BrokersOf(f.Target)) > 0:
		return ""
	case f.Target.Kind != fault.Zone:
		return fmt.Sprintf("there is no %s; the cluster has %s", f.Target, numbered("broker", d.Cluster.IDs()))
	case d.Cluster.Zones == 0:
		return "the cluster has no zones; give it some with --zones"
	}

	var zones []int32
	for zone := range min(d.Cluster.Zones, d.Cluster.Brokers) {
		zones = append(zones, int32(zone+1))
	}
	return fmt.Sprintf("there is no %s; the cluster has %s", f.Target, numbered("zone", zones))
}

// numbered names things whose numbers follow each other.
func numbered(noun string, numbers []int32) string {
	switch len(numbers) {
	case 0:
		return "none"
	case 1:
		return fmt.Sprintf("only %s %d", noun, numbers[0])
	case 2:
		return fmt.Sprintf("%ss %d and %d", noun, numbers[0], numbers[1])
	}
	return fmt.Sprintf("%ss %d to %d", noun, numbers[0], numbers[len(numbers)-1])
}

// start orders faults in time, with the standing ones first.
func (f placedFault) start() time.Duration {
	if f.Standing {
		return -1
	}
	return f.At
}

// finish returns the earliest time at which a fault can be over. A restart takes longer, by a time that is not known.
func (d *drill) finish(f placedFault) time.Duration {
	const longest = 100 * 365 * units.Day // More would overflow.

	turns := 1
	if f.Target.Kind == fault.EachBroker {
		turns = d.Cluster.Brokers
	}

	if f.Lasting() || float64(f.At)+float64(turns)*float64(f.For) > float64(longest) {
		return noEnd
	}
	return f.At + time.Duration(turns)*f.For
}

func (d *drill) tooLate(f placedFault) string {
	if f.Standing || d.end == noEnd {
		return ""
	}

	ends := fmt.Sprintf("the run ends %s after its warm-up", units.DurationText(d.end))
	switch {
	case f.At >= d.end:
		return ends + ", so this would never happen; make it earlier, or the run longer"
	case f.Lasting() || d.finish(f) <= d.end:
		return ""
	case f.Target.Kind == fault.EachBroker:
		return fmt.Sprintf("%s, before all %d brokers have had their turn; make the run longer", ends, d.Cluster.Brokers)
	}
	return ends + ", before this is over; shorten or leave out 'for', or make the run longer"
}

func (d *drill) leavesNoBroker(f placedFault) string {
	if !f.Standing || f.Action == fault.Slow {
		return ""
	}

	down := d.Cluster.BrokersOf(f.Target)
	for _, earlier := range d.kept {
		if earlier.Action != fault.Slow {
			down = append(down, d.Cluster.BrokersOf(earlier.Target)...)
		}
	}

	if slices.ContainsFunc(d.Cluster.IDs(), func(id int32) bool { return !slices.Contains(down, id) }) {
		return ""
	}
	return "it leaves no broker to measure"
}

func unsaved(f placedFault) string {
	if !f.Veiled() {
		return ""
	}
	return "a result keeps only the program of a command, and never runs it; give the whole fault again, with --fault or in a scenario"
}

func (d *drill) notSlower(f placedFault) string {
	link := d.Cluster.Link.BytesPerSec
	if link == 0 || f.BytesPerSec < link {
		return ""
	}
	return fmt.Sprintf("that is no slower than the link, which has %s (%s)", d.Effective["broker-network"], d.Where("broker-network"))
}

// overlap refuses a fault on a broker that is still in the hands of an earlier one.
func (d *drill) overlap(f placedFault) string {
	for _, earlier := range d.kept {
		over := d.finish(earlier) <= f.start() && earlier.start() < f.start()
		if over || d.canFollow(earlier, f) {
			continue
		}

		for _, id := range d.Cluster.BrokersOf(f.Target) {
			if slices.Contains(d.Cluster.BrokersOf(earlier.Target), id) {
				return fmt.Sprintf("broker %d is then still under %s (%s); move one of the two, or let the first end earlier with 'for'",
					id, earlier.quoted(), earlier.where)
			}
		}
	}
	return ""
}

// canFollow reports whether a fault means something on a broker that is still under an earlier one.
func (d *drill) canFollow(earlier, f placedFault) bool {
	later := earlier.start() < f.start()

	switch {
	case earlier.Action == fault.Slow && f.Action == fault.Slow: // The end of either would undo both.
		return later && earlier.Lasting() && f.Lasting()
	case earlier.Action == fault.Slow:
		return true
	case f.Action == fault.Slow: // The broker comes back behind a slow link.
		return d.finish(earlier) < d.finish(f)
	}
	return later && earlier.Action == fault.Pause && earlier.Lasting() && f.Action == fault.Kill && f.Target.Kind != fault.EachBroker
}

// noteSkipped also drops the expectations of recovery, if nothing is left to recover from.
func (d *drill) noteSkipped() {
	lostDisruption := false
	for _, s := range d.skipped {
		d.note(warning.FaultSkipped, "The fault %s (%s) is left out: %s.", s.quoted(), s.where, s.reason)
		lostDisruption = lostDisruption || !s.Standing
	}

	disrupts := func(f placedFault) bool { return !f.Standing }
	if !lostDisruption || slices.ContainsFunc(d.kept, disrupts) {
		return
	}

	var kept []expect.Expectation
	for _, e := range d.Expectations {
		if e.Source == expect.Recovery {
			d.note(warning.FaultSkipped, "%s is not checked, because no fault is left to recover from.", e.Text)
		} else {
			kept = append(kept, e)
		}
	}
	d.Expectations = kept
}

// noteNoLoss keeps a drill on the embedded cluster from passing for proof that weak acks are safe.
func (c *Config) noteNoLoss() {
	abrupt := func(f fault.Fault) bool { return !f.Standing && (f.Action == fault.Kill || f.Action == fault.Pause) }
	weak := c.Mode.Writes() && c.Client.Producer.Acks != client.AcksAll

	if weak && c.Cluster.Kind == cluster.Embedded && slices.ContainsFunc(c.Faults, abrupt) {
		c.note(warning.EmbeddedBrokers, "With acks=%s, Kafka can lose acknowledged records when a leader is killed or paused. "+
			"The embedded cluster cannot, so this run says nothing of that; use --cluster kafka.", c.Effective["acks"])
	}
}

// plannedEnd returns the time from the warm-up to the end of a workload, or noEnd if that depends on the cluster.
// A fault that such a run does not live to see fails it.
func (c *Config) plannedEnd() time.Duration {
	if c.Mode == Limit { // Its steps differ in length.
		return noEnd
	}

	length := min(cmp.Or(c.Duration, noEnd), c.scheduleLength())
	if length == noEnd {
		return noEnd
	}
	return c.StartAfter + length
}

// scheduleLength returns the longest that it takes for num-records to fall due at a set rate, or noEnd.
func (c *Config) scheduleLength() time.Duration {
	steady := c.Throughput.PerSecond > 0 && c.Throughput == c.RampTo && c.MaxThroughput.PerSecond == 0
	sized := !c.Throughput.InBytes || !c.Payload.FromFile()
	if c.Records == 0 || !steady || !sized || !c.Mode.Writes() || c.Backlog > 0 || c.OneAtATime {
		return noEnd
	}

	seconds := float64(c.Records-c.WarmupRecords) / c.Throughput.Records(float64(c.Payload.MaxSize))
	if seconds > units.Month.Seconds() {
		return noEnd
	}
	return time.Duration(math.Ceil(seconds*1000)) * time.Millisecond
}

// checkFaults holds the faults, which every workload has a copy of, against the end of the whole run.
func (m *Mix) checkFaults() (err error) {
	var end time.Duration
	for _, c := range m.Workloads {
		end = max(end, c.plannedEnd())
	}

	for _, c := range m.Workloads {
		err = c.checkFaults(end)
		if err != nil {
			break
		}
	}
	return err
}

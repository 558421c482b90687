package report

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/planner"
)

// answer says what to buy, what it costs, what it carries and how long it lasts, or else why nothing will do.
func (v planView) answer() []string {
	lines := []string{v.refusal()}
	if v.Fits {
		lines = []string{v.purchase(), v.costSentence() + v.rankSentence(), v.carriesSentence(), v.runwaySentence()}
	}

	if v.warning(warning.LowerBound) != "" {
		lines = append(lines, "A measurement did not reach the cluster's limit, so far fewer brokers may do.")
	}
	lines = append(lines, "Controllers are not counted.")
	return nonEmpty(lines...)
}

// figures is empty for a plan that does not fit, since there is nothing to buy.
func (v planView) figures() []document.Figure {
	if !v.Fits {
		return nil
	}

	size, kind := v.disk()
	purchase := document.Figure{
		Name:  either(v.hasInput("brokers"), "The cluster", "What to buy"),
		Value: v.machines(v.Brokers),
		Note:  when(!v.hasManagedDisk(), "each with "+size+" of "+kind),
	}
	capacity := document.Figure{
		Name:  "What it carries",
		Value: units.Short(v.MaxMBpsAsPriced) + " MB/s",
		Note:  when(!v.reversed(), "the peak is "+units.Short(v.TargetMBps)+" MB/s"),
	}
	return []document.Figure{purchase, v.costFigure(), capacity}
}

// hints say how to make the plan firmer, or how to find one that fits.
func (v planView) hints() []string {
	switch {
	case !v.Fits && v.BrokersNeeded > v.Brokers && v.hasInput("brokers"):
		return []string{"Leave out `--brokers` to see what this load needs, and what that costs."}
	case !v.Fits:
		return []string{"Plan with larger machines, or with less load on one cluster."}
	}

	measured := slices.ContainsFunc(v.Inputs, func(input planner.Input) bool { return input.Source == planner.Measured })
	return nonEmpty(
		v.growthHint(),
		when(v.MonthlyCost.Brokers == 0, "For the brokers' cost, name a machine type with `--hardware`, or give `--broker-price`."),
		when(!measured, "To rest the plan on measurements, run `kperf sweep calibrate` on such brokers and give its result to `--from`."),
		"Test the cluster before it goes live: `--emit-scenario FILE` writes this load, and `kperf run FILE` sends it.",
	)
}

// machines names so many of the plan's brokers.
func (v planView) machines(count int) string {
	return either(v.Hardware == "", units.Plural(count, "broker"), units.Whole(count)+" × "+v.Hardware)
}

func (v planView) purchase() string {
	brokers := v.machines(v.Brokers)
	partitions := units.Plural(v.Partitions, "partition")
	size, kind := v.disk()
	disk := when(!v.hasManagedDisk(), " A broker has "+size+" of "+kind+".")

	switch {
	case v.reversed():
		return fmt.Sprintf("%s can carry %s MB/s, on %s; %s runs out first.%s",
			brokers, units.Short(v.MaxMBpsAsPriced), partitions, v.resourceName(v.Binding), disk)
	case v.hasInput("brokers"):
		return fmt.Sprintf("It fits on %s, with %s. %s%s", brokers, partitions, v.needsSentence(), disk)
	}
	return fmt.Sprintf("%s and %s, decided by %s.%s", brokers, partitions, v.resourceName(v.Binding), disk)
}

func (v planView) needsSentence() string {
	return fmt.Sprintf("%s MB/s needs %s, decided by %s.",
		units.Short(v.TargetMBps), units.Plural(v.BrokersNeeded, "broker"), v.resourceName(v.Binding))
}

// carriesSentence leads with the hardware that the plan buys, because a larger disk is not in its price.
func (v planView) carriesSentence() string {
	if v.reversed() {
		return ""
	}

	bought, largest := units.Short(v.MaxMBpsAsPriced), units.Short(v.MaxMBps)
	return "That carries up to " + bought + " MB/s" + when(largest != bought, "; with the largest disk, "+largest+" MB/s") + "."
}

// refusal gives the reason that a plan does not fit: too few brokers, or more than a cluster may have.
func (v planView) refusal() string {
	lead := "It does not fit"
	if len(v.Unfit) > 1 {
		lead = fmt.Sprintf("It does not fit any of the %d machine types. The nearest", len(v.Unfit))
	}

	if v.BrokersNeeded > v.Brokers {
		return fmt.Sprintf("%s: %s can carry %s MB/s. %s", lead, v.machines(v.Brokers), units.Short(v.MaxMBpsAsPriced), v.needsSentence())
	}

	own := slices.IndexFunc(v.Unfit, func(u planner.Unfit) bool { return u.Hardware == v.Hardware })
	if own >= 0 && !v.hasInput("brokers") {
		return fmt.Sprintf("%s: on %s, %s.", lead, v.Hardware, v.Unfit[own].Reason)
	}
	return fmt.Sprintf("%s: %s. %s", lead, v.machines(v.Brokers), v.warning(warning.TooManyBrokers))
}

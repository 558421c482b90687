package report

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

const mostWorkloadsInText = 10

// largestWorkloads splits the workloads, largest share first, into those to list and the rest. The rest is never just one.
func (v planView) largestWorkloads(most int) (listed, rest []planner.WorkloadPlan) {
	sorted := slices.Clone(v.Workloads)
	slices.SortStableFunc(sorted, func(a, b planner.WorkloadPlan) int { return cmp.Compare(b.CostShare, a.CostShare) })

	if len(sorted) <= most+1 {
		return sorted, nil
	}
	return sorted[:most], sorted[most:]
}

// foldedWorkloads returns the largest workloads, and then one that is the sum of the others. That one has no topics.
func (v planView) foldedWorkloads(most int) []planner.WorkloadPlan {
	listed, rest := v.largestWorkloads(most)
	if rest == nil {
		return listed
	}

	sum := planner.WorkloadPlan{Name: units.Whole(len(rest)) + " others"}
	for _, w := range rest {
		sum.TargetMBps += w.TargetMBps
		sum.AverageMBps += w.AverageMBps
		sum.Partitions += w.Partitions * w.Topics
		sum.StoredBytes += w.StoredBytes
		sum.RemoteBytes += w.RemoteBytes
		sum.MonthlyCost += w.MonthlyCost
		sum.CostShare += w.CostShare
	}
	return append(listed, sum)
}

func (v planView) workloadsSection(most int) document.Section {
	if len(v.Workloads) == 0 {
		return document.Section{}
	}

	// A terminal first drops what the settings to apply repeat.
	t := &document.Table{Columns: []document.Column{
		workloadColumn, spare("peak MB/s", 0), spare("mean MB/s", 8), spare("topics", 7), spare("partitions", 4), spare("RF", 5),
		spare("retention", 1), spare("groups", 2), spare("batch (KiB)", 3), spare("stored (GB)", 0), spare("tiered (GB)", 6),
		spare(v.costTitle(), 0), spare("share", 0),
	}}

	priced := v.MonthlyCost.Total > 0
	severalTopics := slices.ContainsFunc(v.Workloads, func(w planner.WorkloadPlan) bool { return w.Topics > 1 })
	for _, w := range v.foldedWorkloads(most) {
		own := w.Topics > 0
		t.Add(w.Name, units.Short(w.TargetMBps), units.Short(w.AverageMBps), when(own && severalTopics, units.Whole(w.Topics)),
			units.Whole(w.Partitions*max(1, w.Topics)), when(own, units.Whole(w.Replication)),
			w.Retention, when(own, units.Whole(w.Groups)), when(own, kibibytes(w.BatchBytes)),
			units.Short(w.StoredBytes/units.GB), figureIfAny(w.RemoteBytes/units.GB),
			when(priced, v.costCell(w.MonthlyCost, v.MonthlyCost)), shareText(w.CostShare))
	}
	return document.Section{Heading: "Workloads, largest first", Table: t, Lines: []string{v.shareNote()}}
}

// shareText keeps a decimal, as hundreds of workloads each have under 1%.
func shareText(share float64) string { return units.Grouped(100*share, 1) + "%" }

func (v planView) shareNote() string {
	switch cost := v.MonthlyCost; {
	case cost.Total == 0:
		return "Nothing has a price, so a share is of the brokers' tightest resource."
	case cost.Partial:
		return "A share is of a partial cost, which leaves out " + cost.Unpriced + "."
	}
	return "Brokers are shared out by their tightest resource, and disks by bytes stored."
}

func factsToApply(settings []planner.Setting) (facts []document.Fact) {
	for _, setting := range settings {
		facts = append(facts, document.Fact(setting))
	}
	return facts
}

func (v planView) workloadSettingGroups() (groups []document.Group) {
	for _, w := range v.Workloads {
		groups = append(groups, document.Group{Heading: w.Name, Facts: factsToApply(w.Apply)})
	}
	return groups
}

func (v planView) workloadInputGroups() (groups []document.Group) {
	for _, w := range v.Workloads {
		if len(w.Inputs) > 0 {
			groups = append(groups, inputGroup(w.Name, w.Inputs))
		}
	}
	return groups
}

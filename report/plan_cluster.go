package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/hardware"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

const rulesCaveat = "The server rule ignores consumers and storage. The memory rule keeps the whole retention in RAM, " +
	"so it is an upper bound."

// hasManagedDisk reports whether the service keeps the data, so that there is no disk or memory to choose.
func (v planView) hasManagedDisk() bool { return v.Machine.Disk == string(hardware.Managed) }

// roundedUp keeps three digits, so that a size that is printed is never too small.
func roundedUp(bytes float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(max(bytes, 100)))-2)
	return step * math.Ceil(bytes/step-1e-9)
}

func gibibytes(bytes float64) string { return units.Short(bytes/units.GiB) + " GiB" }

// disk describes one broker's disk. A provider's volume is also given in GiB, in which it is ordered.
func (v planView) disk() (size, kind string) {
	size = units.Size(roundedUp(v.DiskBytesPerBroker))

	switch hardware.DiskKind(v.Machine.Disk) {
	case "", hardware.Attached, hardware.Managed:
		return size, "disk"
	case hardware.Local:
		return units.Size(v.DiskBytesPerBroker), "local disk"
	}
	return size + " (" + gibibytes(v.DiskBytesPerBroker) + ")", v.Machine.Disk
}

func (v planView) clusterFacts() []document.Fact {
	facts := []document.Fact{
		{Name: "Machine", Value: v.machineText()},
		{Name: "Disk", Value: when(!v.hasManagedDisk(), v.diskText())},
		{Name: "Memory", Value: when(!v.hasManagedDisk(), v.memoryText())},
		{Name: "Replicas", Value: units.Short(v.ReplicasPerBroker) + " a broker; it leads " + units.Short(v.LeadersPerBroker) +
			when(v.LeadersInFailure > 0, ", and up to "+units.Short(v.LeadersInFailure)+" in failure")},
		{Name: "Batches", Value: v.batchSentence()},
		{Name: "Network", Value: v.networkText()},
		{Name: "Stored", Value: v.storedText()},
		{Name: "By rule", Value: v.rulesText()},
	}

	facts = slices.DeleteFunc(facts, func(fact document.Fact) bool { return fact.Value == "" })
	return append(facts, v.costFacts()...)
}

func (v planView) machineText() string {
	return v.Hardware + when(v.Machine.Provider != "", " ("+v.Machine.Provider+")") +
		when(v.Machine.CPUs > 0, ", "+units.Short(v.Machine.CPUs)+" vCPUs")
}

func (v planView) diskText() string {
	size, kind := v.disk()
	refills := v.RefillSeconds > 0 && (v.Input("replication-factor") != "1" || len(v.Workloads) > 0)

	return size + " a broker" + when(v.Machine.DiskMBps > 0, ", "+kind+" at "+units.Short(v.Machine.DiskMBps)+" MB/s") +
		when(refills, "; a new broker refills in "+units.Seconds(v.RefillSeconds))
}

func (v planView) memoryText() string {
	advised := gibibytes(v.MemoryBytesPerBroker)
	if own := v.Machine.MemoryBytes; own > 0 {
		return gibibytes(own) + " a broker" + when(own < v.MemoryBytesPerBroker, "; "+advised+" is advised, for lagging consumers")
	}
	return advised + " a broker is advised, " + gibibytes(v.LeastMemoryBytesPerBroker) + " at least"
}

func (v planView) networkText() string {
	flows := func(brokers float64) string {
		return fmt.Sprintf("%s MB/s in and %s MB/s out", units.Short(v.NetworkInMBps/brokers), units.Short(v.NetworkOutMBps/brokers))
	}

	_, inTable := v.limit(planner.NetworkIn)
	return flows(1) + " at the peak" +
		when(!inTable && !v.hasManagedDisk(), ", or "+flows(float64(v.Brokers))+" a broker") +
		when(v.CrossZoneMBps > 0, "; "+units.Short(v.CrossZoneMBps)+" MB/s across zones, on average")
}

func (v planView) storedText() string {
	return units.Size(v.StoredBytes) + " in all copies" + when(v.hasManagedDisk(), ", in the service's own storage") +
		when(v.RemoteBytes > 0, ", and "+units.Size(v.RemoteBytes)+" in tiered storage")
}

func (v planView) rulesText() string {
	rules := v.RulesOfThumb
	return fmt.Sprintf("for comparison only, the common rules of thumb give %s, %s, %s of disk and at most %s of memory",
		units.Plural(rules.Servers, "server"), units.Plural(rules.Partitions, "partition"),
		units.Size(rules.DiskBytes), units.Size(rules.MemoryBytes))
}

func (v planView) rulesTable() *document.Table {
	rules := v.RulesOfThumb
	t := table("", "this plan", "rule of thumb")
	t.Add("partitions", units.Whole(v.Partitions), units.Whole(rules.Partitions))
	t.Add("servers", units.Whole(v.Brokers), units.Whole(rules.Servers))
	if v.hasManagedDisk() {
		return t
	}

	inAll := func(each float64) string { return units.Figure(float64(v.Brokers) * each / units.GB) }
	t.Add("disk in all (GB)", inAll(v.DiskBytesPerBroker), units.Figure(rules.DiskBytes/units.GB))
	t.Add("memory in all (GB)", inAll(cmp.Or(v.Machine.MemoryBytes, v.MemoryBytesPerBroker)), units.Figure(rules.MemoryBytes/units.GB))
	return t
}

// addSettings lists what to create each topic with. A terminal has the settings of the workloads that it lists.
func (v planView) addSettings(d *document.Document) {
	const heading = "Settings to apply"
	const longestName = 20

	brief := document.Section{Heading: heading, Brief: true}
	detail := document.Section{Heading: heading, Detail: true, Facts: factsToApply(v.Apply), Groups: v.workloadSettingGroups()}

	if len(v.Apply) > 0 {
		brief.Facts = []document.Fact{{Name: "topic", Value: settingsText(v.Apply)}}
	}

	listed, rest := v.largestWorkloads(mostWorkloadsInText)
	for _, w := range listed {
		brief.Facts = append(brief.Facts, document.Fact{Name: document.Shorten(w.Name, longestName), Value: settingsText(w.Apply)})
	}
	brief.Lines = leftOut(len(rest))

	if capsBytes(v.Apply) || slices.ContainsFunc(v.Workloads, func(w planner.WorkloadPlan) bool { return capsBytes(w.Apply) }) {
		const caution = "A limit in bytes protects the disk, but a hot partition loses records early."
		brief.Lines = append(brief.Lines, caution)
		detail.Lines = append(detail.Lines, caution)
	}

	d.Add(brief)
	d.Add(detail)
}

func capsBytes(settings []planner.Setting) bool {
	return slices.ContainsFunc(settings, func(s planner.Setting) bool {
		return s.Name == "retention.bytes" || s.Name == "local.retention.bytes"
	})
}

func settingsText(settings []planner.Setting) string {
	var pairs []string
	for _, setting := range settings {
		pairs = append(pairs, setting.Name+"="+setting.Value)
	}
	return strings.Join(pairs, "  ")
}

package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	segmentBytes   = units.GiB
	manyPartitions = 30_000
)

func (m model) warn(p *Plan) {
	add := func(code WarningCode, format string, args ...any) {
		p.Warnings = append(p.Warnings, Warning{code, fmt.Sprintf(format, args...)})
	}

	lost := map[planinput.Survive]int{planinput.SurviveBroker: 1, planinput.SurviveZone: (m.Replication + m.Zones - 1) / m.Zones}[m.Survive]
	if left := m.Replication - lost; left < m.MinInSync {
		add(warning.MinInSyncReplicas,
			"Losing a %s leaves %d of %d replicas, fewer than min.insync.replicas (%d), so acks=all writes would stop. "+
				"More brokers cannot fix that: raise the replication or the zones, or lower min.insync.replicas.", m.Survive, left,
			m.Replication, m.MinInSync)
	}

	if m.Replication > 1 && (p.RefillSeconds == 0 || p.RefillSeconds > units.Day.Seconds()) {
		took := "never catch up, as it has no throughput to spare"
		if p.RefillSeconds > 0 {
			took = "take " + units.Seconds(p.RefillSeconds) + " to refill"
		}
		add(warning.SlowRefill, "A replaced broker would %s, and its partitions are a replica short until then. Use more, "+
			"smaller brokers, or tiered storage.", took)
	}

	if from := m.measured; from.BrokerMBps > 0 && from.BrokerReplication < m.Replication {
		add(warning.LessReplication, "A broker carried %s MB/s at replication %d. The %s MB/s that the plan uses for replication %d is an "+
			"estimate from that. Measure at the replication that you will run.",
			units.Short(from.BrokerMBps), max(1, from.BrokerReplication), units.Short(m.BrokerMBps), m.Replication)
	}

	replicas := m.dataShare(float64(p.Brokers)) * float64(p.Partitions)
	if p.Fits && m.DiskFill < 1 && replicas*segmentBytes > p.DiskBytesPerBroker*(1-m.DiskFill) {
		add(warning.OpenSegments, "Retention frees whole segments, and 1 GiB for each of a broker's %s replicas would overflow "+
			"the disk to buy. Lower segment.bytes, or buy more.", units.Grouped(replicas, 0))
	}

	if p.Partitions > manyPartitions {
		add(warning.ManyPartitions,
			"%s partitions slow elections, rebalances and batching. Measure one partition's rate, or split the load among clusters.",
			units.Whole(p.Partitions))
	}

	if _, spreads := m.partitions(p.Brokers); p.Fits && !spreads {
		add(warning.UnevenLeaders,
			"Partitions are whole, so after a failure a broker leads %s of %d and passes its margin. Add partitions or a broker.",
			units.Short(p.LeadersInFailure), p.Partitions)
	}
	if p.Binding != Storage {
		return
	}

	if saving := m.storageSaving(p.BrokersNeeded); saving != "" {
		add(warning.StorageDecides, "Storage decides. %s", saving)
	}
	if !slices.ContainsFunc(p.Inputs, func(i Input) bool { return i.Name == "average-mbps" && i.Source != Assumed }) &&
		m.DailyRecords == 0 {
		add(warning.PeakAllDay, "Storage assumes that the peak lasts all day. If it does not, give --average-mbps.")
	}
}

// storageSaving says how few brokers the other resources need, and what retention they could keep.
func (m model) storageSaving(needed int) string {
	kept := cmp.Or(m.LocalRetention, m.Retention)
	shorter := m
	shorter.Retention = 1
	shorter.LocalRetention = min(1, m.LocalRetention)
	fewest, _ := shorter.size()
	if fewest >= needed {
		return ""
	}

	fits := kept.Seconds() * m.Disk * m.DiskFill / (m.dataShare(float64(fewest)) * m.storedOnce())
	saving := fmt.Sprintf("Keeping %s on the brokers in place of %s would need %d of them, not %d.",
		units.Seconds(fits*0.995), units.Seconds(kept.Seconds()), fewest, needed) // The margin keeps rounding below the limit.
	if tiered := m; m.LocalRetention == 0 && kept > 6*time.Hour {
		tiered.LocalRetention = 6 * time.Hour
		if brokers, _ := tiered.size(); brokers < needed {
			saving += fmt.Sprintf(" Tiered storage (--local-retention 6h) keeps the whole retention with %d.", brokers)
		}
	}
	return saving
}

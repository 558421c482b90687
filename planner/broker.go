package planner

import (
	"cmp"

	"github.com/kperf/kperf/internal/hardware"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

const quotaUtilization = 0.75 // of a sustained quota, as AWS plans; in failure the whole of it may go

// broker is a machine, with the user's inputs laid over its figures and prices.
type broker struct {
	hardware.Machine
	terms   hardware.Terms
	monthly hardware.Price
	disk    hardware.Disk // the largest that it can have, or the one that the plan buys

	allowed, allowedInFailure float64 // the shares of each rate that a plan may use

	// A measured rate stands for these limits too, unless someone has stated them.
	networkStated, diskRateStated bool
}

// newBroker takes every figure from the inputs if machine is nil.
func newBroker(machine *hardware.Machine, r *reading) broker {
	b := broker{Machine: hardware.Machine{DiskKind: hardware.Attached}}
	if machine != nil {
		b.Machine = *machine
	}

	for _, figure := range []struct {
		input string
		field *float64
		value float64
	}{
		{"broker-cpus", &b.CPUs, r.CPUs},
		{"broker-network", &b.NetworkMBps, r.Network},
		{"broker-disk-throughput", &b.DiskMBps, r.DiskThroughput},
	} {
		if machine == nil || r.given(figure.input) {
			*figure.field = figure.value
		}
	}
	b.networkStated = machine != nil || r.given("broker-network")
	b.diskRateStated = machine != nil || r.given("broker-disk-throughput")
	b.Replicas = cmp.Or(r.MostReplicas, b.Replicas, planinput.AdvisedReplicas(cmp.Or(b.CPUs, r.CPUs)))

	b.terms = b.Terms()
	b.terms.MostBrokers = cmp.Or(r.MostBrokers, b.terms.MostBrokers)
	b.takePrices(r)
	b.takeDisk(r)
	b.takeMargins(r)
	return b
}

func (b *broker) takePrices(r *reading) {
	b.monthly = b.Monthly()
	if r.given("broker-price") {
		b.monthly = hardware.Costs(r.BrokerPrice)
	}

	if r.given("disk-price") {
		b.DiskByte = hardware.Costs(r.DiskPrice / units.GB)
	}
	if b.DiskByte.Known {
		b.terms.ManagedByte = b.DiskByte
	}
	if r.given("tiered-price") {
		b.terms.TieredByte = hardware.Costs(r.TieredPrice / units.GB)
	}
	if r.given("cross-zone-price") || b.Name == "" {
		b.terms.CrossZoneByte = hardware.Costs(r.CrossZonePrice / units.GB)
	}
}

func (b *broker) takeDisk(r *reading) {
	if r.given("broker-disk") {
		// Local drives come with the machine and its price, so the flag cannot make them larger.
		b.LocalDiskBytes = min(b.LocalDiskBytes, r.Disk)
		b.VolumeBytes = r.Disk
	}

	b.disk = b.LargestDisk()
	if !b.isManaged() && (r.given("broker-disk") || b.disk.Bytes == 0) {
		b.disk.Bytes = min(r.Disk, cmp.Or(b.disk.Bytes, r.Disk))
	}
}

func (b *broker) takeMargins(r *reading) {
	b.allowed, b.allowedInFailure = r.MaxUtilization, r.FailureUtilization
	if !b.hasQuotas() || r.NoMargins {
		return
	}

	if !r.given("max-utilization") {
		b.allowed = quotaUtilization
	}
	if !r.given("failure-utilization") {
		b.allowedInFailure = 1
	}
}

func (b *broker) hasQuotas() bool { return b.IngressMBps > 0 }
func (b *broker) isManaged() bool { return b.DiskKind == hardware.Managed }

// adapt returns a topic as this broker's provider would hold it.
func (b *broker) adapt(t topic) topic {
	if most := b.terms.PartitionMBps; most > 0 {
		t.Producer = min(t.Producer, most*t.Compression)
	}

	tooShort := !t.Unlimited && t.Retention < b.terms.LeastTiered
	if b.isManaged() || tooShort {
		t.LocalRetention = 0
	}
	return t
}

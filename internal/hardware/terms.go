package hardware

import (
	"strings"
	"time"

	"github.com/kperf/kperf/internal/units"
)

// Provider is who sells a machine. Any other name than these has no terms of its own.
type Provider string

// The providers whose billing is known.
const (
	MSK     Provider = "msk"
	Express Provider = "msk-express"
	EC2     Provider = "ec2"
	GCP     Provider = "gcp"
	Azure   Provider = "azure"
)

var providers = []Provider{MSK, Express, EC2, GCP, Azure}

// Terms are a provider's prices, beyond the machine's own, and its rules. docs/hardware.md gives their sources.
type Terms struct {
	CrossZoneByte   Price
	FreeReplication bool  // Traffic between brokers is not billed.
	TieredByte      Price // for a month
	ManagedByte     Price // for a month, of one copy
	WrittenByte     Price // with managed storage

	MostBrokers        int
	LeastZones         int
	Zones, Replication int           // if the service allows no others
	LeastTiered        time.Duration // the retention that tiered storage needs
	PartitionMBps      float64       // the most that one partition takes
	DiskWriteTraffic   float64       // bytes of outgoing network for each byte written to disk

	sustainedUseDiscount float64
}

// Terms returns those of the machine's provider, in the machine's currency.
func (m *Machine) Terms() Terms {
	terms := m.providerTerms()
	if m.CrossZoneByte.Known {
		terms.CrossZoneByte = m.CrossZoneByte
	}
	return terms
}

// perGiB returns the price of a byte, given that of a GiB in dollars.
func (m *Machine) perGiB(amount float64) Price { return Costs(m.dollars(amount) / units.GiB) }

// hasDollarPrices reports whether the provider adds prices of its own to the machine's.
func (m *Machine) hasDollarPrices() bool { return m.providerTerms().CrossZoneByte.Amount > 0 }

func (m *Machine) providerTerms() Terms {
	// On AWS the sender and the receiver each pay a cent.
	awsCrossZone := m.perGiB(0.02)

	switch m.Provider {
	case MSK:
		return Terms{
			CrossZoneByte: awsCrossZone, FreeReplication: true, TieredByte: m.perGiB(0.06),
			MostBrokers: 60, LeastZones: 2, LeastTiered: 3 * units.Day,
		}
	case Express:
		return Terms{
			CrossZoneByte: awsCrossZone, FreeReplication: true, ManagedByte: m.perGiB(0.10), WrittenByte: m.perGiB(0.01),
			MostBrokers: 60, Zones: 3, Replication: 3, PartitionMBps: 15,
		}
	case EC2:
		return Terms{CrossZoneByte: awsCrossZone}
	case GCP:
		return m.gcpTerms()
	case Azure:
		return Terms{CrossZoneByte: Costs(0)}
	}
	return Terms{}
}

func (m *Machine) gcpTerms() Terms {
	terms := Terms{CrossZoneByte: m.perGiB(0.01)}
	if m.DiskKind == Attached {
		terms.DiskWriteTraffic = 1.16
	}
	if strings.HasPrefix(strings.ToLower(m.Name), "n2-") {
		terms.sustainedUseDiscount = 0.2
	}
	return terms
}

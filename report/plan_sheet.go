package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

func (v planView) sheet() *sheet {
	s := new(sheet)
	s.newRow()
	s.number("target_mbps", v.TargetMBps)
	s.count("brokers", int64(v.Brokers))
	s.text("binding", string(v.Binding))
	s.text("fits", fmt.Sprint(v.Fits))
	s.number("max_mbps", v.MaxMBps)
	s.count("partitions", int64(v.Partitions))
	for _, l := range v.Limits {
		s.count(strings.ReplaceAll(string(l.Resource), "-", "_")+"_brokers", int64(l.Brokers))
	}

	s.number("stored_bytes", v.StoredBytes)
	s.number("disk_bytes_per_broker", v.DiskBytesPerBroker)
	s.number("memory_bytes_per_broker", v.MemoryBytesPerBroker)
	s.number("network_in_mbps", v.NetworkInMBps)
	s.number("network_out_mbps", v.NetworkOutMBps)
	s.number("cross_zone_mbps", v.CrossZoneMBps)
	s.put("cost_per_month", when(v.MonthlyCost.Total > 0, units.Plain(v.MonthlyCost.Total)))
	s.count("rule_partitions", int64(v.RulesOfThumb.Partitions))
	s.count("rule_servers", int64(v.RulesOfThumb.Servers))
	s.number("rule_disk_bytes", v.RulesOfThumb.DiskBytes)
	s.number("rule_memory_bytes", v.RulesOfThumb.MemoryBytes)
	return s
}

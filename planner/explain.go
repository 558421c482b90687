package planner

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

// explain writes each formula twice: in symbols, and with this plan's numbers in their places.
func (m model) explain(p *Plan) (formulas []Formula) {
	n := float64(p.Brokers)
	serving := max(1, m.serving(float64(p.Brokers)))
	headroom := m.partitionMBps() / min(m.Producer, m.consumer())
	symbols := map[string]float64{
		"t": m.Target, "average": m.Average, "compression": m.Compression, "W": m.wire(), "Wa": m.wireAverage(),
		"R": float64(m.Replication), "C": float64(m.Groups), "L": float64(m.Replaying), "Z": float64(m.Zones), "ts": m.tiered(),
		"N": n, "S": serving, "skew": m.Skew, "ρ": m.dataShare(n), "λ": m.leaderShare(n), "λf": m.leaderShare(serving),
		"p": m.Producer, "c": m.consumer(), "headroom": headroom, "consumers": float64(m.Consumers), "P₀": float64(p.PartitionsMinimum),
		"local retention": cmp.Or(m.LocalRetention, m.Retention).Seconds(), "retention": m.Retention.Seconds(),
		"disk-fill": m.DiskFill, "failure-utilization": m.FailureUtilization, "network": m.Network, "disk throughput": m.DiskThroughput,
		"storage": m.dataShare(n) * m.storedOnce() / units.MB,
	}
	var toNames, toNumbers []string
	for symbol, value := range symbols {
		toNames = append(toNames, "{"+symbol+"}", symbol)
		toNumbers = append(toNumbers, "{"+symbol+"}", units.Short(value))
	}
	names, numbers := strings.NewReplacer(toNames...), strings.NewReplacer(toNumbers...)
	add := func(name, formula, result string) {
		formulas = append(formulas, Formula{name, names.Replace(formula), numbers.Replace(formula) + " = " + result})
	}
	mbps := func(value float64) string { return units.Short(value) + " MB/s" }

	if m.DailyRecords > 0 {
		symbol := fmt.Sprintf("%s records × %s B", units.Short(m.DailyRecords*m.Growth), units.Short(m.RecordSize))
		formulas = append(formulas, Formula{"a day", "records × size", symbol + " = " + units.Size(p.DailyBytes)})
	}
	add("W, on the wire", "{t} / {compression}", mbps(m.wire()))
	add("Wa, its average", "{average} / {compression}", mbps(m.wireAverage()))
	add("ρ, share of data", "min(1, {skew} × {R} / {N})", units.Short(symbols["ρ"]))
	add("λ, share of leaders", "min(1, {skew} / {N})", units.Short(symbols["λ"]))
	if m.Survive != survivesNothing {
		add("λ, less a "+string(m.Survive), "min(1, {skew} / {S})", units.Short(symbols["λf"]))
	}
	add("P₀, least partitions", "max(ceil({t} / ({headroom} × min({p}, {c}))), {consumers})", units.Whole(p.PartitionsMinimum))
	if m.measured.BrokerMBps > 0 {
		work := func(replication, groups int) string {
			return fmt.Sprintf("(%d + (%[1]d − 1 + %d) / 4)", replication, groups)
		}
		conversion := fmt.Sprintf("%s × %s / %s × min(1, %s / %s) = %s", mbps(m.measured.BrokerMBps),
			work(max(1, m.measured.BrokerReplication), m.measured.BrokerGroups), work(m.Replication, m.Groups),
			units.Short(m.Compression), units.Short(max(1, m.measured.BrokerCompression)), mbps(m.BrokerMBps))
		formulas = append(formulas, Formula{"broker-mbps",
			"measured × (R + (R − 1 + C) / 4) then / the same now × min(1, compression now / then)", conversion})
	}
	for _, limit := range p.Limits {
		name := string(limit.Resource)
		if limit.Resource == CPU && m.BrokerMBps > 0 {
			name = "measured rate"
		}
		add(name, m.resourceFormula(limit.Resource), limit.explain())
	}
	add("disk to buy", "{storage} MB / {disk-fill}", units.Size(p.DiskBytesPerBroker))
	add("memory", "6 GiB + 2 GiB + {ρ} × {W} × 600 s", units.Short(p.MemoryBytesPerBroker/units.GiB)+" GiB")
	add("stored", "{R} × {Wa} × {local retention} s", units.Size(p.StoredBytes))
	if m.Zones > 1 {
		toGroup := "({Z} − 1) / {Z}"
		if m.FollowerFetch {
			toGroup = "max(0, 1 − {R} / {Z})"
		}
		add("cross-zone", "{Wa} × (({Z} − 1) / {Z} + {R} − ceil({R} / {Z}) + {C} × "+toGroup+")", mbps(p.CrossZoneMBps))
	}
	if p.RefillSeconds > 0 {
		add("refill", "{storage} MB / ({failure-utilization} × min({network}, {disk throughput}) − {ρ} × {W})",
			units.Seconds(p.RefillSeconds))
	}
	rules := p.RulesOfThumb
	add("rule: partitions", "max({t} / {p}, {t} / {c})", units.Whole(rules.Partitions))
	add("often misquoted as", "{t} / max({p}, {c})", units.Whole(roundUp(m.Target/max(m.Producer, m.consumer())))+
		", which is not used: it sizes for the faster side, and the slower one then falls behind")
	add("rule: servers", "2 × ({t} × {R} / 100) + 1", fmt.Sprintf("%s, so %d", units.Short(m.ruleServers()), rules.Servers))
	add("rule: disk", "{average} × {retention} s × {R} / 0.7", units.Size(rules.DiskBytes))
	add("rule: memory", "{average} × {retention} s / 0.7", units.Size(rules.MemoryBytes))
	return formulas
}

func (m model) resourceFormula(name Resource) string {
	const out = "{λ} × {W} × ({R} − 1 + {C} + {ts})"
	if name == CPU && m.BrokerMBps > 0 {
		return "{λ} × {t}"
	}
	return map[Resource]string{
		NetworkIn: "{ρ} × {W}", NetworkOut: out, DiskThroughput: "{ρ} × {W} + {λ} × {W} × ({L} + {ts})",
		CPU: "({ρ} × {W} + " + out + " / 4) / 20", Storage: "{ρ} × {Wa} × {local retention} s", Replicas: "{ρ} × {P₀}",
	}[name]
}

func (l Limit) explain() string {
	amount := func(value float64) string {
		if l.Unit == "bytes" {
			return units.Size(value)
		}
		return units.Short(value) + " " + l.Unit
	}
	text := fmt.Sprintf("%s, against %s of %s", amount(l.Normal.Amount), units.Percent(l.Normal.Allowed), amount(l.Capacity))
	if l.Failure.Allowed > 0 {
		text += fmt.Sprintf("; in failure %s, against %s", amount(l.Failure.Amount), units.Percent(l.Failure.Allowed))
	}
	return text
}

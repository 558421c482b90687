package hardware

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

// row is what a file says of one machine, whatever the file's format.
type row struct {
	where string
	cells map[heading]cell // by the fact that each states
}

type cell struct {
	*column
	text, where string
}

func newRow(where string) row { return row{where, map[heading]cell{}} }

func isBlank(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text == "-"
}

// add passes over an empty cell.
func (r row) add(c cell) error {
	if isBlank(c.text) {
		return nil
	}
	if other, stated := r.cells[c.fact()]; stated {
		return problem.New(c.where, "%s: give it or %s, not both", c.heading, other.heading)
	}

	c.text = strings.TrimSpace(strings.ReplaceAll(c.text, "\u00a0", " "))
	r.cells[c.fact()] = c
	return nil
}

func (r row) has(fact heading) bool {
	_, stated := r.cells[fact]
	return stated
}

// problem places a mistake at the cell that states a fact, or else at the row.
func (r row) problem(fact heading, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if c, stated := r.cells[fact]; stated {
		return problem.New(c.where, "%s: %s", c.heading, message)
	}
	return problem.New(r.where, "%s: %s", fact, message)
}

// machine lays the row over the listed machine of its name, if there is one. The source is for a row that gives none.
func (r row) machine(listed []Machine, source string) (Machine, error) {
	if !r.has(nameHeading) {
		return Machine{}, r.problem(nameHeading, "every machine needs one")
	}

	base := Machine{Currency: usd}
	if i := indexOf(listed, r.cells[nameHeading].text); i >= 0 {
		base = listed[i]
	}

	m := base
	m.Hourly = Price{}
	var problems problem.List
	for i := range columns {
		if c := r.cells[columns[i].fact()]; c.column == &columns[i] {
			if err := c.read(&m, c.text); err != nil {
				problems.Merge("", r.problem(c.fact(), "%v", err))
			}
		}
	}
	if len(problems) > 0 {
		return m, problems
	}

	r.completeFigures(&m, &base)
	r.completePrice(&m, &base)
	if !r.has(sourceHeading) {
		m.Source = strings.TrimPrefix(base.Source+" and "+source, " and ")
	}

	problems.Merge("", cmp.Or(r.checkDisk(&m), r.checkEnough(&m, listed)))
	problems.Merge("", r.checkCurrency(&m))
	return m, problems.Err()
}

// completeFigures fills in what follows from the rest of the row.
func (r row) completeFigures(m, base *Machine) {
	switch {
	case m.DiskKind != "":
	case r.has(localDiskHeading):
		m.DiskKind = Local
	case r.has(ingressHeading) || r.has(egressHeading) || m.Provider == Express:
		m.DiskKind = Managed
	default:
		m.DiskKind = Attached
	}

	// The listed figures of one kind of disk say nothing of another.
	if m.DiskKind != base.DiskKind && !r.has(diskRateHeading) {
		m.DiskMBps = 0
	}
	if m.DiskKind != base.DiskKind && !r.has(localDiskHeading) {
		m.LocalDiskBytes = 0
	}

	if m.Provider == MSK && m.Replicas == 0 {
		m.Replicas = planinput.AdvisedReplicas(m.CPUs)
	}
}

// completePrice keeps the list price only where it still holds: with the same provider, in the same region.
func (r row) completePrice(m, base *Machine) {
	sameOffer := m.Provider == base.Provider && strings.EqualFold(m.Region, base.Region)
	convertible := m.Currency == usd || m.PerUSD > 0
	if !r.has(priceHeading) && sameOffer && convertible {
		m.Hourly = base.Hourly.Times(m.dollars(1))
	} else if !r.has(dateHeading) {
		m.Date = ""
	}

	if !m.Monthly().Known && !m.DiskByte.Known && !m.CrossZoneByte.Known && !m.hasDollarPrices() && !r.has(currencyHeading) {
		m.Currency = ""
	}
}

func (r row) checkDisk(m *Machine) error {
	switch {
	case m.DiskKind != Local && m.LocalDiskBytes > 0:
		return r.problem(localDiskHeading, "is for local drives, but this machine's disk is %s; remove it, or set %s to %s",
			m.DiskKind, diskKindHeading, Local)
	case m.Provider == Express && m.DiskKind != Managed:
		return r.problem(diskKindHeading, "must be %s with the provider %s", Managed, Express)
	}
	return nil
}

// checkEnough refuses a machine that lacks a figure, because the planner takes a missing limit for none.
func (r row) checkEnough(m *Machine, listed []Machine) error {
	var missing []string
	need := func(fact heading, value float64) {
		if value == 0 {
			missing = append(missing, string(fact))
		}
	}

	hasQuotas := m.IngressMBps > 0 || m.EgressMBps > 0 || m.Provider == Express
	if hasQuotas {
		need(ingressHeading, m.IngressMBps)
		need(egressHeading, m.EgressMBps)
	}
	if !hasQuotas || m.DiskKind != Managed {
		need(cpusHeading, m.CPUs)
		need(networkHeading, m.NetworkMBps)
		need(diskRateHeading, m.DiskMBps)
	}
	if m.DiskKind == Local {
		need(localDiskHeading, m.LocalDiskBytes)
	}
	if missing == nil {
		return nil
	}

	message := fmt.Sprintf("%s needs %s", m.Name, units.Some(missing, len(missing)))
	if indexOf(listed, m.Name) < 0 {
		var names []string
		for i := range listed {
			names = append(names, listed[i].Name)
		}
		message += ", because it is not in the catalogue" + nearestHint(m.Name, names)
	}
	return problem.New(r.where, "%s", message)
}

// checkCurrency keeps dollars from being added to another currency.
func (r row) checkCurrency(m *Machine) error {
	inDollars := cmp.Or(m.Currency, usd) == usd
	switch {
	case inDollars && m.PerUSD != 0 && m.PerUSD != 1:
		return r.problem(perUSDHeading, "is for a currency other than USD; name that under %s", currencyHeading)
	case !inDollars && m.PerUSD == 0 && m.hasDollarPrices():
		return r.problem(perUSDHeading, "is needed, because kperf knows %s's prices for disk and traffic in USD; "+
			"give the %s that one USD buys", m.Provider, m.Currency)
	}
	return nil
}

package document

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/warning"
)

// Outcome is whether a result did what was asked of it. It is empty if nothing was asked and nothing failed.
type Outcome string

// The outcomes. Only Fail goes with an exit code of 1 or 3.
const (
	Pass         Outcome = "PASS"
	Fail         Outcome = "FAIL"
	Interrupted  Outcome = "INTERRUPTED"
	Inconclusive Outcome = "INCONCLUSIVE" // Nothing was missed, but that does not show what was asked.
)

func (o Outcome) colour() Colour {
	switch o {
	case Pass:
		return Green
	case Fail:
		return Red
	default:
		return Yellow
	}
}

// tally counts the goals, if they are the reason for the outcome.
func (d *Document) tally() string {
	missed, met := d.splitGoals()
	all := len(d.Goals)

	switch {
	case d.Outcome == Fail && len(missed) > 0 && all == 1:
		return "The goal was missed."
	case d.Outcome == Fail && len(missed) == 1:
		return fmt.Sprintf("1 of %d goals was missed.", all)
	case d.Outcome == Fail && len(missed) > 1:
		return fmt.Sprintf("%d of %d goals were missed.", len(missed), all)
	case d.Outcome != Pass || len(met) == 0:
		return ""
	case all == 1:
		return "The goal was met."
	}
	return fmt.Sprintf("%d of %d goals were met.", len(met), all)
}

// standIn says that the figures are not those of a real cluster. A page has it beside the outcome, which may be
// all that someone reads.
func (d *Document) standIn() string {
	for _, w := range d.Warnings {
		switch w.Code {
		case warning.EmbeddedCluster:
			return "This ran on kperf's embedded stand-in, not on Kafka."
		case warning.LocalCluster:
			return "This ran on brokers that share one machine."
		}
	}
	return ""
}

// outcomeLine is empty if there is no outcome.
func (d *Document) outcomeLine() string {
	return strings.TrimSuffix(string(d.Outcome)+": "+d.tally(), ": ")
}

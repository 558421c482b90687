// Package fault reads what a drill does to a cluster, as in "10m kill broker 2 for 30s".
package fault

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/units"
)

// Action is what a fault does.
type Action string

// The actions. All but Run need a cluster that kperf starts.
const (
	Stop    Action = "stop" // a clean shutdown
	Kill    Action = "kill"
	Restart Action = "restart"
	Pause   Action = "pause"
	Slow    Action = "slow" // the broker's link
	Run     Action = "run"  // a command of the user's
)

// TargetKind is what a fault strikes.
type TargetKind string

// The kinds of target.
const (
	Broker     TargetKind = "broker"
	Zone       TargetKind = "zone"
	EachBroker TargetKind = "each broker"
)

// Target is one broker by its id, one zone counted from 1, or each broker in turn.
type Target struct {
	Kind   TargetKind
	Number int
}

func (t Target) String() string {
	if t.Kind == EachBroker {
		return string(t.Kind)
	}
	return fmt.Sprintf("%s %d", t.Kind, t.Number)
}

// Fault is one step of a drill.
type Fault struct {
	At       time.Duration // from the end of the warm-up
	Standing bool          // it is in place before the warm-up, and so is a condition of the whole run

	Action      Action
	Target      Target
	For         time.Duration // 0 if it was not given
	BytesPerSec float64       // of a slowed link; 0 if it was not given
	Command     string

	Optional bool // it is left out where it cannot be done
}

// Lasting reports whether the brokers stay as the fault leaves them until the run ends.
func (f Fault) Lasting() bool {
	return f.For == 0 && f.Action != Restart && f.Action != Run && f.Target.Kind != EachBroker
}

// Deed is the fault without its time. Of a command it has only the program, because the arguments may hold a secret.
func (f Fault) Deed() string {
	if f.Action == Run {
		return "run " + veiled(f.Command)
	}

	words := []string{string(f.Action), f.Target.String()}
	if f.BytesPerSec > 0 {
		words = append(words, "to", units.Rate{PerSecond: f.BytesPerSec, InBytes: true}.String())
	}
	if f.For > 0 {
		words = append(words, "for", units.DurationText(f.For))
	}
	return strings.Join(words, " ")
}

// String is the fault as it may be shown and saved. Parse reads it back, except for a command.
func (f Fault) String() string {
	when := units.DurationText(f.At)
	if f.Standing {
		when = standingWord
	}

	text := when + " " + f.Deed()
	if f.Optional {
		text += " " + optionalWords
	}
	return text
}

// Veiled reports whether the command is only what String left of one, and so cannot be run.
func (f Fault) Veiled() bool { return f.Action == Run && strings.HasSuffix(f.Command, ellipsis) }

const ellipsis = "…"

// plainProgram matches a name or a path. Any other first word may be an assignment, or run on into an argument.
var plainProgram = regexp.MustCompile(`^[\pL\d_./~+\\-]+$`)

func veiled(command string) string {
	words := strings.Fields(command)
	if len(words) == 0 || !plainProgram.MatchString(words[0]) {
		return ellipsis
	}
	return words[0] + " " + ellipsis
}

package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/problem"
)

// Fault is the name of the setting that lists the faults of a run.
const Fault = "fault"

// ErrAllowCommands is the answer to a file that tries to allow its own commands.
var ErrAllowCommands = errors.New("a file cannot allow its own commands; use the flag --allow-commands")

// placedFault is a fault with the flag, or the file and line, that it came from.
type placedFault struct {
	fault.Fault
	where string
}

// readFaults returns the faults of a list in the order in which they happen.
func readFaults(list Value) (faults []placedFault, problems problem.List) {
	texts := fault.Split(list.Text)
	switch {
	case len(texts) == 0:
		problems.Add(list.Where, "needs a fault, such as '30s kill broker 2 for 10s', or none")
	case len(texts) == 1 && strings.EqualFold(texts[0], fault.None):
		return nil, nil
	case len(texts) > fault.Most:
		problems.Add(list.Where, "there are %d faults, and a run takes at most %d", len(texts), fault.Most)
		return nil, problems
	}

	for _, text := range texts {
		where := cmp.Or(list.origins[text], list.Where)
		f, err := fault.Parse(text)
		if strings.EqualFold(text, fault.None) {
			err = errors.New("none cannot go with other faults")
		}

		problems.Merge(where, err)
		if err == nil {
			faults = append(faults, placedFault{f, where})
		}
	}

	slices.SortStableFunc(faults, func(a, b placedFault) int { return cmp.Compare(a.start(), b.start()) })
	return faults, problems
}

// faults is the parser of the setting. Its error is a problem.List, because each fault has a place of its own.
func faults(c *Config, text string) (string, error) {
	list := c.given[Fault]
	list.Text = text

	read, problems := readFaults(list)
	c.setFaults(read)
	return fault.Join(c.Faults), problems.Err()
}

func (c *Config) setFaults(faults []placedFault) {
	c.faults = faults
	c.Faults = nil
	for _, f := range faults {
		c.Faults = append(c.Faults, f.Fault)
	}

	c.Cluster.Drilled = slices.ContainsFunc(c.Faults, func(f fault.Fault) bool { return f.Action != fault.Run })
	c.Cluster.Relayed = slices.ContainsFunc(c.Faults, func(f fault.Fault) bool { return f.Action == fault.Slow })
}

// ShownFaults returns a list of faults without the arguments of its commands, or Hidden if it cannot be read.
func ShownFaults(list string) string {
	shown, err := faults(newConfig(""), list)
	if err != nil {
		return Hidden
	}
	return shown
}

// HasCommand reports whether a list of faults runs a command.
func HasCommand(list string) bool {
	read, _ := readFaults(Value{Text: list})
	return slices.ContainsFunc(read, func(f placedFault) bool { return f.Action == fault.Run })
}

// RefuseCommands returns a problem for each fault that runs a command. It is for a run that has no leave to do so.
func (d Draft) RefuseCommands() error {
	given, _ := Placed(d.Settings, d.Origins) // Resolve reports the other mistakes, here and below.
	read, _ := readFaults(given[Fault])

	var problems problem.List
	for _, f := range read {
		if f.Action == fault.Run {
			problems.Add(f.where, "%s runs a command on this machine; if you trust it, add --allow-commands", f.quoted())
		}
	}
	return problems.Err()
}

func (f placedFault) quoted() string { return fmt.Sprintf("'%s'", f.Fault) }

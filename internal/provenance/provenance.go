// Package provenance says where a result came from: the labels that its user gave it, and the software and the machine
// that made it. None of that is a setting, so it never decides whether two runs are of one cell.
package provenance

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// Labels are a user's own notes on a result, such as "commit": "4f2a9c1".
type Labels map[string]string

// Environment is what made a result. A field is empty if it is unknown or does not apply. If the parts of a result
// differ in one, as the hosts of workers do, it lists their values with commas between them.
type Environment struct {
	Kperf string `json:"kperf,omitempty"` // its version
	Kafka string `json:"kafka,omitempty"` // as much as is known of the brokers' version, in words
	Host  string `json:"host,omitempty"`  // the name of the machine that kperf ran on
}

// Provenance is embedded in every kind of result. A result that is a part of another leaves it to the whole.
type Provenance struct {
	Labels      Labels      `json:"labels,omitempty"`
	Environment Environment `json:"environment,omitzero"`
}

func (p *Provenance) provenance() *Provenance { return p }

// Of returns the provenance that a pointer to a result embeds. It is empty if there is none.
func Of[Result any](result Result) Provenance {
	if holder, ok := any(result).(interface{ provenance() *Provenance }); ok {
		return *holder.provenance()
	}
	return Provenance{}
}

// Here returns the provenance of what this process makes, with brokers of the given versions.
func Here(kafka ...string) Provenance {
	host, _ := os.Hostname() // The host is then unknown.
	return Provenance{Environment: Environment{Kperf: Version(), Kafka: list(kafka...), Host: host}}
}

// Labelled returns p with more labels, which replace those of the same key.
func Labelled(p Provenance, more Labels) Provenance {
	if len(more) == 0 {
		return p
	}

	all := Labels{}
	maps.Copy(all, p.Labels)
	maps.Copy(all, more)
	p.Labels = all
	return p
}

// Absorb moves the provenance of a part to the whole, so that ten thousand runs do not repeat it. The part keeps its
// environment only if that of the whole says more.
func Absorb(whole, part *Provenance) {
	*whole = Labelled(*whole, part.Labels)
	whole.Environment = whole.Environment.with(part.Environment)

	part.Labels = nil
	if part.Environment == whole.Environment {
		part.Environment = Environment{}
	}
}

// Merge returns the provenance of results that become one. A label on which they disagree does not describe the whole.
func Merge(parts []Provenance) (merged Provenance) {
	for _, part := range parts {
		merged = Labelled(merged, part.Labels)
		merged.Environment = merged.Environment.with(part.Environment)
	}

	for _, part := range parts {
		for key, value := range part.Labels {
			if merged.Labels[key] != value {
				delete(merged.Labels, key)
			}
		}
	}
	return merged
}

func (e Environment) with(other Environment) Environment {
	return Environment{Kperf: list(e.Kperf, other.Kperf), Kafka: list(e.Kafka, other.Kafka), Host: list(e.Host, other.Host)}
}

const separator = ", "

// list joins values, or lists of them, in a fixed order and with none twice.
func list(values ...string) string {
	all := strings.Split(strings.Join(values, separator), separator)
	all = slices.DeleteFunc(all, func(value string) bool { return value == "" })
	slices.Sort(all)
	return strings.Join(slices.Compact(all), separator)
}

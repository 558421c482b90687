package settings

import (
	"errors"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/problem"
)

// Row is one setting.
type Row struct {
	Name     string
	Group    string // its heading in the help, on which nothing else depends
	Scope    Scope
	Role     Role
	Modes    []Mode
	Argument string // what its value is called in help; "" for a switch
	Default  string // "" if there is none, or if Help says how it is found
	Help     string
	Property string // the Java client property that means the same

	parse  parser
	secret bool
}

// Scope is what a setting belongs to.
type Scope int

// The scopes. Only a setting of the first may differ between the workloads of a run.
const (
	OfWorkload Scope = iota
	OfCluster
	OfRun
	OfSearch
	OfWorkers
)

// Role is the side of a workload that a setting shapes.
type Role int

// The roles.
const (
	Either Role = iota
	Writing
	Reading
)

// ScopeOf returns the scope of a setting with a canonical name.
func ScopeOf(name string) Scope {
	if row := byName[name]; row != nil {
		return row.Scope
	}
	if strings.HasPrefix(name, BrokerConfig+".") {
		return OfCluster
	}
	return OfWorkload
}

// TakesList reports whether one value of a setting is a list, so that its commas do not make it an axis.
func TakesList(name string) bool {
	return name == "bootstrap-server" || name == "broker-metrics" || name == SchemaRegistry
}

// Repeats reports whether a setting's flag may repeat. Its value then has a line for each.
func Repeats(name string) bool { return name == Fault || name == Header }

// NamesFile reports whether the value of a setting is the path of a file that a run reads.
func NamesFile(name string) bool {
	row := byName[name]
	return row != nil && (strings.HasPrefix(row.Argument, "FILE") || row.Group == "Security" && strings.HasSuffix(name, ".location"))
}

// Switch reports whether the flag needs no value.
func (r *Row) Switch() bool { return r.Argument == "" && !r.IsProperty() }

// IsProperty reports whether the setting is a client property with no flag of its own.
func (r *Row) IsProperty() bool { return strings.HasPrefix(r.Name, CommandProperty+".") }

// HasFlag reports whether commands have a flag for the setting. Only a file can say which workload starts late.
func (r *Row) HasFlag() bool { return !r.IsProperty() && r.Name != "start-after" }

// Table holds every setting, the named ones first.
var Table = slices.Concat(named, clientProperties, librdkafkaProperties, securityProperties(), registryRows)

var byName, byProperty = index()

func index() (names, keys map[string]*Row) {
	names, keys = map[string]*Row{}, map[string]*Row{}
	for i := range Table {
		row := &Table[i]
		names[row.Name] = row
		if row.Property != "" {
			keys[row.Property] = row
		}
	}

	for alias, property := range Librdkafka {
		keys[alias] = keys[property]
	}
	return names, keys
}

// Applies reports whether a setting can change a run of the given mode.
func Applies(name string, mode Mode) bool {
	if row := byName[name]; row != nil {
		return slices.Contains(row.Modes, mode)
	}
	return !strings.HasPrefix(name, CommandProperty)
}

// read parses a value that the user gave. Its error quotes nothing that may be a secret.
func (r *Row) read(c *Config, value Value) (string, error) {
	if r.Name != "payload-delimiter" { // A delimiter may well be a space.
		value.Text = strings.TrimSpace(value.Text)
	}
	if r.Property == "" {
		return r.parse(c, value.Text)
	}

	if err := checkOneProperty(r.Name, value.Text); err != nil {
		return "", err
	}
	canonical, err := r.parse(c, value.Text)
	return canonical, value.discreet(err)
}

// Tidy returns a value in its canonical spelling, such as 16384 for 16KiB, so that it can be shown.
// A value that a run will clamp or expand stays as it is, and a secret is veiled.
func Tidy(name, text string) (string, error) {
	if Secret(name) {
		return veil(text), nil
	}

	row := byName[name]
	if row == nil {
		return text, checkOneProperty(name, text)
	}

	text = strings.TrimSpace(text)
	canonical, err := row.read(newConfig(""), Value{Text: text})
	if problems, ok := errors.AsType[problem.List](err); ok { // The caller knows the place.
		return canonical, errors.New(problems[0].Message)
	}

	isReference := row.Property != "" && properties.HasReference(text) && !errors.Is(err, errRunsOn)
	if isClamped(err) || isReference {
		return text, nil
	}
	return canonical, err
}

// Saved returns the typed settings of a result. What the result lacks, or this release cannot read, stays zero.
func Saved(texts map[string]string) *Config {
	c := newConfig("")
	for name, text := range texts {
		if row := byName[name]; row != nil {
			_, _ = row.parse(c, text)
		}
	}
	return c
}

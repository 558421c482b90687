package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/yamlfile"
)

// The settings whose names go on with a key of Kafka's, as in topic-config.retention.ms.
const (
	BrokerConfig    = "broker-config"
	TopicConfig     = "topic-config"
	CommandProperty = "command-property"
)

// Families lists them.
var Families = []string{BrokerConfig, TopicConfig, CommandProperty}

// Value is a setting's text and the place it came from.
type Value struct {
	Text  string
	Where string // a flag, or file:line

	fromProperties bool   // a client properties file holds it
	inherited      bool   // it is a default for all workloads of a mix
	reference      string // what the user wrote, if Text is from a config provider

	origins map[string]string // the place of each item by its text, if the value is a list of faults
}

// outranks reports whether a value is from a stronger source than another.
func (v Value) outranks(other Value) bool {
	if v.fromProperties != other.fromProperties {
		return other.fromProperties
	}
	return other.inherited && !v.inherited
}

// replaces reports whether a setting takes the place of another that it cannot go with: a flag replaces what a file
// says, and a workload's own setting replaces one that it inherits.
func (v Value) replaces(other Value) bool {
	if v.isFlag() != other.isFlag() {
		return v.isFlag()
	}
	return v.outranks(other)
}

// Given is what the user set, by canonical name.
type Given map[string]Value

// Set adds a setting in any of its spellings, over what was there. The caller goes from weakest source to strongest.
func (g Given) Set(name, text, where string) error {
	canonical, err := Canonical(name)
	if strings.HasPrefix(where, "--") && mayHoldSecret(name) { // A flag's place has the key in it.
		where = Flag(name)
	}
	if err != nil {
		return problem.New(where, "%v", err)
	}
	g[canonical] = Value{Text: text, Where: where}
	return nil
}

// FromMap takes settings that have no order, so a named setting wins over the client property that means the same.
func FromMap(texts map[string]string) (Given, error) { return Placed(texts, nil) }

// Placed is FromMap with the place of each setting. One that origins lacks is taken to come from its flag.
func Placed(texts, origins map[string]string) (Given, error) {
	given := Given{}
	var problems problem.List
	for _, properties := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if strings.HasPrefix(name, CommandProperty) == properties {
				problems.Merge("", given.Set(name, texts[name], cmp.Or(origins[name], Flag(name))))
			}
		}
	}

	if list, ok := given[Fault]; ok {
		list.origins = origins
		given[Fault] = list
	}
	return given, problems.Err()
}

// Texts returns the settings without their places.
func (g Given) Texts() map[string]string {
	texts := make(map[string]string, len(g))
	for name, value := range g {
		texts[name] = value.Text
	}
	return texts
}

// Origins returns the places without the settings.
func (g Given) Origins() map[string]string {
	origins := make(map[string]string, len(g))
	for name, value := range g {
		origins[name] = value.Where
	}
	return origins
}

var errKeyHoldsSecret = errors.New("this name is not a setting's, and is not shown as it may hold a secret; " +
	"is the separator before its value missing?")

// Canonical returns the one name of a setting, given a spelling such as batch_size or command-property.batch.size.
// The name of an unknown client property is veiled if it may hold a secret.
func Canonical(name string) (string, error) {
	head, key, _ := strings.Cut(strings.TrimSpace(name), ".")
	if family := yamlfile.Name(head); slices.Contains(Families, family) {
		return inFamily(family, key)
	}

	switch yamlfile.Name(name) {
	case "faults":
		return Fault, nil
	case "headers":
		return Header, nil
	case "allow-commands":
		return "", ErrAllowCommands
	}

	if row := cmp.Or(byName[strings.TrimLeft(yamlfile.Name(name), "-")], byProperty[name]); row != nil {
		return row.Name, nil
	}

	if !KnownProperty(name) && afterSecret.MatchString(name) {
		return "", errKeyHoldsSecret
	}

	names := slices.Clone(Families)
	for _, row := range named {
		names = append(names, row.Name)
	}
	return "", fmt.Errorf("unknown setting %q%s", name, problem.Suggest(yamlfile.Name(name), names))
}

func inFamily(family, key string) (string, error) {
	switch {
	case key == "":
		return "", fmt.Errorf("%s needs a key, as in %s.NAME", family, family)
	case family != CommandProperty && !plainWord.MatchString(key) && afterSecret.MatchString(key):
		return "", errKeyHoldsSecret
	case family != CommandProperty:
	case byProperty[key] != nil:
		return byProperty[key].Name, nil
	case !veiled(key) && !showable(key):
		key = veil(key)
	}
	return family + "." + key, nil
}

// Flag returns how a setting is named on the command line.
func Flag(name string) string {
	if !mayHoldSecret(name) {
		return "--" + strings.Replace(name, ".", " ", 1)
	}

	if family, _, _ := strings.Cut(name, "."); slices.Contains(Families, family) {
		return "--" + family
	}
	return Hidden
}

// mayHoldSecret reports whether the name of a setting must not be shown.
func mayHoldSecret(name string) bool {
	canonical, err := Canonical(name)
	return errors.Is(err, errKeyHoldsSecret) || veiled(ShortName(canonical))
}

// ShortName drops the family from a name such as topic-config.retention.ms.
func ShortName(name string) string { return name[strings.Index(name, ".")+1:] }

// Arguments returns the flags that set the given settings.
func Arguments(texts map[string]string) (arguments []string) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if family, key, ok := strings.Cut(name, "."); ok {
			arguments = append(arguments, "--"+family, key+"="+texts[name])
		} else if name == Fault {
			for _, text := range fault.Split(texts[name]) {
				arguments = append(arguments, "--"+name, text)
			}
		} else if name == Header {
			for text := range strings.SplitSeq(texts[name], "\n") {
				arguments = append(arguments, "--"+name, text)
			}
		} else if row := byName[name]; row != nil && row.Switch() {
			arguments = append(arguments, "--"+name+"="+texts[name])
		} else {
			arguments = append(arguments, "--"+name, texts[name])
		}
	}
	return arguments
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// CommandLine joins words so that a POSIX shell reads them back.
func CommandLine(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

package settings

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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

	fromProperties bool // a client properties file holds it
	inherited      bool // it is a default for all workloads of a mix
}

// Given is what the user set, by canonical name.
type Given map[string]Value

// Set adds a setting in any of its spellings, over what was there. The caller goes from weakest source to strongest.
func (g Given) Set(name, text, where string) error {
	canonical, err := Canonical(name)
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

// Canonical returns the one name of a setting, given a spelling such as batch_size or command-property.batch.size.
func Canonical(name string) (string, error) {
	head, key, _ := strings.Cut(strings.TrimSpace(name), ".")
	if family := yamlfile.Name(head); slices.Contains(Families, family) {
		if key == "" {
			return "", fmt.Errorf("%s needs a key, as in %s.NAME", family, family)
		}
		if row := byProperty[key]; family == CommandProperty && row != nil {
			return row.Name, nil
		}
		return family + "." + key, nil
	}

	if row := cmp.Or(byName[strings.TrimLeft(yamlfile.Name(name), "-")], byProperty[name]); row != nil {
		return row.Name, nil
	}

	var known []string
	for _, row := range Table {
		if !row.IsProperty() {
			known = append(known, row.Name)
		}
	}
	return "", fmt.Errorf("unknown setting %q%s", name, problem.Suggest(yamlfile.Name(name), append(known, Families...)))
}

// Flag returns how a setting is named on the command line.
func Flag(name string) string {
	return "--" + strings.Replace(name, ".", " ", 1)
}

// ShortName drops the family from a name such as topic-config.retention.ms.
func ShortName(name string) string { return name[strings.Index(name, ".")+1:] }

// Arguments returns the flags that set the given settings.
func Arguments(texts map[string]string) (arguments []string) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if family, key, ok := strings.Cut(name, "."); ok {
			arguments = append(arguments, "--"+family, key+"="+texts[name])
		} else if row := byName[name]; row != nil && row.Switch() {
			arguments = append(arguments, "--"+name+"="+texts[name])
		} else {
			arguments = append(arguments, "--"+name, texts[name])
		}
	}
	return arguments
}

// Hidden stands for a secret wherever a setting is shown or saved.
const Hidden = "[hidden]"

var secretKey = regexp.MustCompile(`(?i)password|secret|token|jaas|credential|\.key$|user\.info`)

// Secret reports whether a setting's value must not be shown. That of an unknown client property might be a secret.
func Secret(name string) bool {
	if row := byName[name]; row != nil {
		return row.secret
	}
	return strings.HasPrefix(name, CommandProperty) || secretKey.MatchString(name)
}

// Redacted returns a copy of settings with canonical names that is safe to show.
func Redacted(texts map[string]string) map[string]string {
	safe := maps.Clone(texts)
	for name := range safe {
		if Secret(name) {
			safe[name] = Hidden
		}
	}
	return safe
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

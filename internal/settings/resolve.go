package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/kafka/security"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/warning"
)

func newConfig(mode Mode) *Config {
	return &Config{
		Mode: mode, Workers: 1, Effective: map[string]string{}, TopicConfigs: map[string]string{},
		Cluster: cluster.Spec{BrokerConfigs: map[string]string{}}, security: security.Properties{}, registry: security.Properties{},
	}
}

// Resolve lays the given settings over their properties file and the defaults, and checks them all.
// It reads no other file but those of config providers, and connects to nothing. Its error is a problem.List.
func Resolve(mode Mode, given Given) (*Config, error) {
	return resolveAlone(mode, given, nil)
}

func resolveAlone(mode Mode, given Given, expectations []expect.Expectation) (*Config, error) {
	c, impossible := resolveIn(mode, given, Place{})
	if c == nil {
		return nil, impossible
	}

	c.Expectations = expectations
	err := c.checkFaults(c.plannedEnd())
	if isMistake(err) {
		return nil, err
	}
	return c, cmp.Or(impossible, err)
}

func resolveIn(mode Mode, given Given, place Place) (*Config, error) {
	c, problems := parse(mode, given)
	if len(problems) > 0 { // The rules would complain of values that were never read.
		return nil, problems
	}

	c.Place = place
	c.derive()
	c.checkCluster(&problems)
	c.checkLoad(&problems)
	c.checkProducer(&problems)
	c.checkAvro(&problems)
	c.checkShape(&problems)
	c.checkWorkers(&problems)
	c.chooseEngine(&problems)
	if len(problems) > 0 {
		return nil, problems
	}

	if err := c.checkZones(); err != nil {
		return c, err
	}
	if err := c.CheckPartitions(c.Mode); err != nil && c.Mode != Limit { // A search has yet to say whether it reads.
		return c, err
	}
	return c, CheckReplication(c.Where("replication-factor"), c.Replication, c.Cluster.Brokers)
}

// ResolveClient is Resolve for a command that only talks to a running cluster.
func ResolveClient(given Given) (*Config, error) {
	c, problems := parse(Consume, given)
	if !c.Has("bootstrap-server") {
		problems.Add("--bootstrap-server", "is needed, here or as bootstrap.servers in --command-config")
	}
	if len(problems) == 0 {
		problems.Merge("", c.loadSecurity())
	}
	return c, problems.Err()
}

func parse(mode Mode, given Given) (*Config, problem.List) {
	c, problems := newConfig(mode), problem.List{}
	c.given = Given{}
	if file, ok := given["command-config"]; ok && file.Text != "" {
		problems.Merge(file.Where, c.given.readProperties(file.Text))
	}

	maps.Copy(c.given, given)
	c.yieldToRecordsFile(&problems)
	c.providers = c.given.providers()
	for i := range Table {
		c.parseRow(&Table[i], &problems)
	}

	for _, name := range slices.Sorted(maps.Keys(c.given)) {
		family, key, _ := strings.Cut(name, ".")
		switch value := c.given[name]; {
		case byName[name] != nil:
		case checkOneProperty(name, value.Text) != nil:
			problems.Add(value.Where, "%s: %v", key, errRunsOn)
		case family == CommandProperty:
			c.noteUnhonoured(key, value)
		case family == TopicConfig:
			c.TopicConfigs[key] = value.Text
			c.Effective[name] = value.Text
		default:
			c.Cluster.BrokerConfigs[key] = value.Text
			c.Effective[name] = value.Text
		}
	}

	c.Effective = Redacted(c.Effective)
	return c, problems
}

func (g Given) readProperties(path string) error {
	text, err := files.ReadText(path)
	if err != nil {
		return err
	}

	entries, err := properties.Parse(path, text)
	inSecret := false // The entry before may be a secret that has lost its continuation.
	for _, entry := range entries {
		key := strings.TrimSpace(entry.Key)
		if key == "" {
			continue
		}

		isPiece := !KnownProperty(key) && (inSecret || entry.Value == "") && suggestProperty(key) == ""
		if isPiece {
			key = veil(key)
		}

		name, _ := inFamily(CommandProperty, key) // Any key is a valid name.
		g[name] = Value{Text: entry.Value, Where: fmt.Sprintf("%s:%d", path, entry.Line), fromProperties: true}
		inSecret = veiled(ShortName(name)) || Secret(name) && (byName[name] != nil || secretKey.MatchString(key))
	}
	return err
}

func (c *Config) parseRow(row *Row, problems *problem.List) {
	value, given := c.given[row.Name]
	applies := slices.Contains(row.Modes, c.Mode)
	if given && !applies {
		given = false
		if row.Property == "" {
			problems.Add(value.Where, "%s does not apply to %s", row.Name, c.Mode)
		} else {
			c.note(warning.PropertyIgnored, "%s (%s) has no effect on %s.", row.Property, value.Where, c.Mode)
		}
	}
	if !given {
		if row.Default == "" {
			return
		}
		value = Value{Text: row.Default}
	}

	var unresolved error
	if given && row.Property != "" {
		value, unresolved = c.expand(row, value)
		c.given[row.Name] = value
	}

	canonical, err := row.read(c, value)
	_, ignored := errors.AsType[ignoredError](err)
	switch {
	case err == nil:
	case row.Name == Fault:
		problems.Merge(value.Where, err)
	case isClamped(err):
		c.note(warning.SettingAdjusted, "%s (%s) %v.", row.Property, value.Where, err)
	case ignored:
		c.note(warning.PropertyIgnored, "%s (%s) is ignored: %v.", row.Property, value.Where, err)
	case strings.HasPrefix(value.Where, "--"):
		problems.Add(value.Where, "%v", cmp.Or(unresolved, explainReference(value, err)))
	default:
		name := strings.TrimPrefix(row.Name, CommandProperty+".")
		problems.Add(value.Where, "%s: %v", name, cmp.Or(unresolved, explainReference(value, err)))
	}

	if value.reference != "" && c.freeText(row) {
		canonical = strings.TrimSpace(value.reference)
	}
	if hasStrayWords(row.Name, canonical) {
		canonical = Hidden
	}
	if applies && (!ignored || canonical != "") {
		c.Effective[row.Name] = canonical
	}
}

// fallback gives a setting the default that other settings call for.
func (c *Config) fallback(name, text string) {
	if !c.Has(name) {
		c.force(name, text)
	}
}

// force sets a value that kperf chose, and so knows to be valid.
func (c *Config) force(name, text string) {
	c.Effective[name], _ = byName[name].parse(c, text)
}

func (c *Config) environment(name, variable string) {
	if text := os.Getenv(variable); text != "" && !c.Has(name) {
		if canonical, err := byName[name].parse(c, text); err == nil {
			c.Effective[name] = canonical
			c.given[name] = Value{Text: text, Where: "$" + variable}
		}
	}
}

package settings

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	remoteAssignor = CommandProperty + ".group.remote.assignor"
	offsetReset    = CommandProperty + ".auto.offset.reset"
)

// assignors maps Java's classes and librdkafka's spelling to kperf's names.
var assignors = map[string]client.Strategy{
	"RangeAssignor": client.Range, "RoundRobinAssignor": client.RoundRobin, "roundrobin": client.RoundRobin,
	"StickyAssignor": client.Sticky, "CooperativeStickyAssignor": client.CooperativeSticky,
}

var javaClass = regexp.MustCompile(`^[\w$]+(\.[\w$]+)+$`)

func assignor(text string) (client.Strategy, error) {
	name := cmp.Or(string(assignors[kafkaClass(text)]), text)
	return units.Choice(name, client.Range, client.RoundRobin, client.Sticky, client.CooperativeSticky)
}

// strategy also reads a list, of which a group of equal members takes the first.
func strategy(c *Config, text string) (string, error) {
	names := strings.Split(text, ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}

	isOwnCode := func(name string) bool {
		_, err := assignor(name)
		return err != nil && javaClass.MatchString(name)
	}
	isEager := func(name string) bool {
		value, _ := assignor(name)
		return name != "" && value != client.CooperativeSticky
	}

	usable := slices.DeleteFunc(slices.Clone(names), isOwnCode)
	value, err := assignor(append(usable, string(client.Range))[0])

	// Java rebalances incrementally only if every assignor in the list can.
	if value == client.CooperativeSticky && slices.ContainsFunc(names, isEager) {
		value = client.Sticky
	}
	if err == nil && isOwnCode(names[0]) {
		err = ignoredError("kperf cannot run its first assignor, which is Java code, and uses " + string(value))
	}

	c.Client.Consumer.Strategy = value
	return string(value), err
}

// serverAssignors are the assignors of KIP-848, each with the strategy for which franz-go asks the broker for it.
var serverAssignors = map[string]client.Strategy{"uniform": client.CooperativeSticky, "range": client.Range}

func serverAssignor(_ *Config, text string) (string, error) {
	name := strings.ToLower(text)
	if serverAssignors[name] == "" {
		return "", ignoredError("kperf's client can ask only for uniform or range")
	}
	return name, nil
}

// deriveAssignor chooses between the two ways to name an assignor. With neither, a broker's default is uniform.
func (c *Config) deriveAssignor() {
	const classic = "assignment-strategy"
	if c.Client.Consumer.Protocol != client.ServerSide {
		c.omit(remoteAssignor)
		return
	}

	name, chosen := c.Effective[remoteAssignor]
	if c.Has(classic) && (!chosen || c.given[classic].outranks(c.given[remoteAssignor])) {
		c.omit(remoteAssignor)
		return
	}

	name = cmp.Or(name, "uniform")
	c.omit(classic)
	c.Effective[remoteAssignor] = name
	c.Client.Consumer.Strategy = serverAssignors[name]
}

// resetPolicy reads Java's words and librdkafka's.
func resetPolicy(_ *Config, text string) (string, error) {
	switch strings.ToLower(text) {
	case "earliest", "smallest", "beginning":
		return "earliest", nil
	case "latest", "largest", "end":
		return "latest", nil
	}
	return "", ignoredError("as in Apache's tool, reading starts at the earliest offset, or at the latest with --from-latest")
}

// deriveStart turns auto.offset.reset into from-latest. Apache's tool overrides the property, so scripts read
// a whole topic with an application's file that says latest. It therefore counts only outside a file.
func (c *Config) deriveStart() {
	policy, given := c.Effective[offsetReset]
	latest := policy == "latest"

	switch {
	case !given || latest == c.FromLatest:
	case c.Has("from-latest") || c.Fills():
		c.omit(offsetReset)
	case c.given[offsetReset].fromProperties:
		c.note(warning.PropertyIgnored, "auto.offset.reset (%s) is ignored in a properties file, as Apache's tool ignores it. "+
			"To read only new records, give --from-latest.", c.Where(offsetReset))
	default:
		c.force("from-latest", "true")
	}
	delete(c.Effective, offsetReset)
}

package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/lists"
	"github.com/kperf/kperf/internal/settings"
)

// familyHeadings are for Kafka's own keys, which are shown as Kafka spells them.
var familyHeadings = map[string]string{
	settings.BrokerConfig:    "Broker configuration",
	settings.TopicConfig:     "Topic configuration",
	settings.CommandProperty: "Client properties",
}

// placedSetting is a setting with its heading, and that heading's rank on a page.
type placedSetting struct {
	Fact
	heading string
	rank    int
}

// groupSettings puts the named settings under the headings and in the order of the help. What one workload or
// experiment sets for itself follows, and then Kafka's own keys.
func groupSettings(facts []Fact) (groups []Group) {
	placed := make([]placedSetting, len(facts))
	for i, fact := range facts {
		placed[i] = place(fact)
	}
	slices.SortStableFunc(placed, func(a, b placedSetting) int { return cmp.Compare(a.rank, b.rank) })

	for _, members := range lists.GroupBy(placed, func(s placedSetting) string { return s.heading }) {
		group := Group{Heading: members[0].heading}
		for _, setting := range members {
			group.Facts = append(group.Facts, setting.Fact)
		}
		groups = append(groups, group)
	}
	return groups
}

func place(fact Fact) placedSetting {
	const afterOwner = ": "
	afterNamed := len(settings.Table)

	family, key, dotted := strings.Cut(fact.Name, ".")
	if heading := familyHeadings[family]; dotted && heading != "" {
		return placedSetting{Fact{key, fact.Value}, heading, afterNamed + 1}
	}

	if i := strings.LastIndex(fact.Name, afterOwner); i >= 0 {
		return placedSetting{Fact{fact.Name[i+len(afterOwner):], fact.Value}, "For " + fact.Name[:i], afterNamed}
	}

	if i := slices.IndexFunc(settings.Table, func(row settings.Row) bool { return row.Name == fact.Name }); i >= 0 {
		return placedSetting{fact, settings.Table[i].Group, i}
	}
	return placedSetting{fact, "Other", afterNamed}
}

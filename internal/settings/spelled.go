package settings

import (
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/yamlfile"
)

// Spelled is a value, or a list of them, under the name that a file gives it.
type Spelled struct {
	Name  string
	Value *yamlfile.Node
}

// Flatten lists the entries of a map, each with a prefix. Kafka's own keys may be nested, as in
// topic-config: {retention.ms: 1}, or be listed as key=value, as the flag takes them.
func Flatten(entries []*yamlfile.Node, prefix string, problems *problem.List) (all []Spelled) {
	for _, entry := range entries {
		family := yamlfile.Name(entry.Key)

		switch {
		case !slices.Contains(Families, family):
			all = append(all, Spelled{prefix + entry.Key, entry})
		case entry.Kind == yamlfile.Map:
			for _, inner := range entry.Children {
				all = append(all, Spelled{prefix + family + "." + inner.Key, inner})
			}
		default:
			all = append(all, pairs(entry, prefix+family, problems)...)
		}
	}
	return withoutPieces(all, problems)
}

// withoutPieces refuses a secret with a comma and no quotes. Between braces, YAML takes its rest for keys with no value.
func withoutPieces(all []Spelled, problems *problem.List) (kept []Spelled) {
	secretAt := ""
	for _, s := range all {
		if s.Value.Where == secretAt && len(s.Value.Items()) == 0 {
			problems.Add(secretAt, "a key with no value follows a secret; put a value that holds a comma in quotes")
			continue
		}

		if secretKey.MatchString(s.Name) {
			secretAt = s.Value.Where
		}
		kept = append(kept, s)
	}
	return kept
}

func pairs(list *yamlfile.Node, family string, problems *problem.List) (all []Spelled) {
	for _, item := range list.Items() {
		key, text, ok := strings.Cut(item.Text, "=")
		if !ok {
			problems.Add(item.Where, "%s needs key=value, or a map", family)
			continue
		}

		value := &yamlfile.Node{Kind: yamlfile.Scalar, Text: strings.TrimSpace(text), Where: item.Where}
		all = append(all, Spelled{family + "." + strings.TrimSpace(key), value})
	}
	return all
}

package avro

import (
	"encoding/json"
	"maps"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	twmb "github.com/twmb/avro"

	"github.com/kperf/kperf/internal/problem"
)

// wrapping matches what the library puts before the reason itself, once for each level of the schema.
var wrapping = regexp.MustCompile(`^(avro: |invalid (record field|union|array|map|schema): |record field "[^"]*": )+`)

// notAnInteger matches how the library reports the only integers of a schema.
var notAnInteger = regexp.MustCompile(`^json: cannot unmarshal .* of type int$`)

func reasonOf(err error) string {
	reason := wrapping.ReplaceAllString(err.Error(), "")

	switch {
	case notAnInteger.MatchString(reason):
		return "a precision, a scale or a size is a whole number, with no quotes and no point"
	case reason == "schema is not a primitive, complex, nor union":
		return `it needs a "type"`
	case reason == "invalid schema":
		return `a type is a name in quotes, such as "null", or an object or a list`
	}
	return reason
}

// otherDocument says what a document is, if it is one that people mistake for an Avro schema.
func otherDocument(tree any) string {
	object, isObject := tree.(map[string]any)

	switch {
	case !isObject:
		return ""
	case object["$schema"] != nil || object["type"] == "object":
		return "it is a JSON Schema, and kperf makes only Avro; replay real records with --records-file"
	case object["type"] != nil:
		return ""
	case object["schema"] != nil:
		return "it is a registry's answer, with the schema inside it; take that out with `jq -r .schema`, or use --subject"
	case object["protocol"] != nil:
		return "it is an Avro protocol; give the schema of one of its types"
	}
	return `it has no "type", so it is not an Avro schema; for sample values, use --payload-file`
}

// mistakeIn says what is wrong with a schema, and in which field. The library does not name the place, so this
// searches for the fewest fields, in the order of the text, that still make the same mistake.
func mistakeIn(name, text string, mistake error) error {
	tree := treeOf(text)
	if other := otherDocument(tree); other != "" {
		return problem.New(name, "%s", other)
	}

	reasonWith := func(fields int) string {
		cut, _ := json.Marshal((&pruner{left: fields}).prune(tree, "")) // It came from JSON.
		if _, err := twmb.Parse(string(cut), javaNames); err != nil {
			return reasonOf(err)
		}
		return ""
	}

	whole := pruner{left: len(text)}
	whole.prune(tree, "")

	reason := reasonOf(mistake)
	fields := sort.Search(len(whole.paths)+1, func(fields int) bool { return reasonWith(fields) == reason })
	if fields == 0 || fields > len(whole.paths) {
		return problem.New(name, "%s", reason)
	}
	return problem.New(name, "field %s: %s", whole.paths[fields-1], reason)
}

// pruner copies a schema's JSON with only its first fields.
type pruner struct {
	left  int
	paths []string // of the fields that it kept
}

func (p *pruner) prune(node any, path string) any {
	switch node := node.(type) {
	case []any:
		branches := make([]any, len(node))
		for i, branch := range node {
			branches[i] = p.prune(branch, path)
		}
		return branches

	case map[string]any:
		object := maps.Clone(node)
		for _, key := range []string{"type", "items", "values"} {
			if inner, ok := node[key]; ok {
				object[key] = p.prune(inner, path)
			}
		}
		if fields, ok := node["fields"].([]any); ok {
			object["fields"] = p.pruneFields(fields, path)
		}
		return object
	}
	return node
}

func (p *pruner) pruneFields(fields []any, path string) []any {
	kept := []any{}
	for _, field := range fields {
		if p.left == 0 {
			break
		}

		object, _ := field.(map[string]any)
		name, _ := object["name"].(string)
		inner := pathTo(path, name)

		p.left--
		p.paths = append(p.paths, inner)
		kept = append(kept, p.prune(field, inner))
	}
	return kept
}

var plainName = regexp.MustCompile(`^[\pL\pN_ .-]+$`)

// pathTo returns the path of a field. A very long one loses its start.
func pathTo(parent, field string) string {
	const longestName, longest = 100, 200

	if utf8.RuneCountInString(field) > longestName || !plainName.MatchString(field) {
		field = "?"
	}
	if len(parent) > longest {
		parent = "..." + strings.ToValidUTF8(parent[len(parent)-longest:], "")
	}

	if parent == "" {
		return field
	}
	return parent + "." + field
}

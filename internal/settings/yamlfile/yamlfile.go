// Package yamlfile reads YAML into a small tree that keeps each value's text and line.
// It expands anchors and merge keys, and refuses files built to exhaust time or memory.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
)

const (
	maxDepth = 20
	maxNodes = 200_000 // after aliases are expanded
)

// Kind is the shape of a node.
type Kind int

// The shapes of a node.
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

// Node is a value in the file.
type Node struct {
	Kind     Kind
	Key      string // its name, in a map
	Text     string // of a scalar, as written
	Where    string // file:line
	Children []*Node
}

// Items returns the elements of a list, or the node itself where one value stands in place of a list.
func (n *Node) Items() []*Node {
	switch n.Kind {
	case Empty:
		return nil
	case List:
		return n.Children
	default:
		return []*Node{n}
	}
}

// Name returns the form of a key that batch_size, batch.size and Batch-Size share.
func Name(key string) string {
	return strings.NewReplacer("_", "-", ".", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(key)))
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// Parse reads one document, whose top level must be a map. The name is used in messages.
func Parse(name string, data []byte) (*Node, error) {
	if len(data) > files.MaxConfigBytes {
		return nil, problem.New(name, "the file is larger than 1 MB")
	}
	var documents []*yaml.Node
	// Text copied from a web page has no-break spaces, which YAML does not take for spaces.
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(files.UTF8(data), []byte("\u00a0"), []byte(" "))))
	for len(documents) < 2 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, describeSyntax(name, err)
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
	r := reader{name: name}
	switch {
	case len(documents) == 0:
		return nil, problem.New(name, "the file is empty")
	case len(documents) > 1:
		return nil, problem.New(r.where(documents[1]), "a second YAML document starts here; a file holds one")
	case documents[0].Kind != yaml.MappingNode:
		return nil, problem.New(r.where(documents[0]), "expected lines of the form `key: value`")
	}
	root := r.convert(documents[0], 0)
	return root, r.problems.Err()
}

func describeSyntax(name string, err error) error {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return problem.New(name, "%v", err)
	}
	hint := ""
	if strings.Contains(parts[2], "cannot start any token") || strings.Contains(parts[2], "tab") {
		hint = "; indent with spaces, not tabs, quote values that start with a symbol, and remove any ``` lines"
	}
	if parts[1] != "" {
		name += ":" + parts[1]
	}
	return problem.New(name, "not valid YAML: %s%s", parts[2], hint)
}

type reader struct {
	name     string
	nodes    int
	tooLarge bool
	problems problem.List
}

func (r *reader) where(n *yaml.Node) string { return fmt.Sprintf("%s:%d", r.name, n.Line) }

func (r *reader) convert(from *yaml.Node, depth int) *Node {
	node := &Node{Where: r.where(from)}
	if r.nodes++; !r.tooLarge && (r.nodes > maxNodes || depth > maxDepth) {
		r.tooLarge = true
		r.problems.Add(node.Where, "too much nesting, or too many aliases or values")
	}
	switch {
	case r.tooLarge:
	case from.Kind == yaml.AliasNode:
		return r.convert(from.Alias, depth+1)
	case from.Kind == yaml.SequenceNode:
		node.Kind = List
		for _, item := range from.Content {
			node.Children = append(node.Children, r.convert(item, depth+1))
		}
	case from.Kind == yaml.MappingNode:
		node.Kind, node.Children = Map, r.entries(from, depth)
	case from.Tag != "!!null":
		node.Kind, node.Text = Scalar, from.Value
	}
	return node
}

// entries converts a map. Its own keys win over those that << merges in.
func (r *reader) entries(from *yaml.Node, depth int) []*Node {
	var own, merged []*Node
	seen := map[string]string{}
	for pair := range slices.Chunk(from.Content, 2) {
		value := r.convert(pair[1], depth+1)
		if pair[0].Tag == "!!merge" {
			for _, source := range value.Items() {
				if source.Kind != Map {
					r.problems.Add(r.where(pair[0]), "<< needs a map")
				}
				merged = append(merged, source.Children...)
			}
			continue
		}
		value.Key, value.Where = pair[0].Value, r.where(pair[0])
		if first, repeated := seen[Name(value.Key)]; repeated {
			r.problems.Add(value.Where, "%q is repeated; keep this one or the one at %s", value.Key, first)
		}
		seen[Name(value.Key)] = value.Where
		own = append(own, value)
	}
	merged = slices.DeleteFunc(merged, func(entry *Node) bool {
		_, overridden := seen[Name(entry.Key)]
		seen[Name(entry.Key)] = entry.Where
		return overridden
	})
	return append(merged, own...)
}

// Package yamlfile reads YAML into a small tree that keeps each value's text and line.
// It expands anchors and merge keys, and refuses files built to exhaust time or memory.
// It also writes the blocks and comments of the scenarios that kperf makes.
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
	maxNodes = 200_000 // Nodes are counted after aliases are expanded.
)

// Kind is the shape of a node.
type Kind int

// These are the shapes of a node.
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

// Node is a value in the file.
type Node struct {
	Kind     Kind
	Key      string // Key is the node's name, if it is in a map.
	Text     string // Text is a scalar as it was written.
	Where    string // Where has the form file:line.
	Children []*Node

	// TextLine is the line on which Text starts, if that is a literal block (|), whose lines are those of the file.
	TextLine int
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

var dashes = strings.NewReplacer("_", "-", ".", "-", " ", "-")

// Name returns the form of a key that batch_size, batch.size and Batch-Size share.
func Name(key string) string {
	return dashes.Replace(strings.ToLower(strings.TrimSpace(key)))
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// Parse reads one document, whose top level must be a map. The name is used in messages.
func Parse(name string, data []byte) (*Node, error) {
	if len(data) > files.MaxConfigBytes {
		return nil, problem.New(name, "the file is larger than 1 MB")
	}

	documents, err := firstDocuments(data)
	if err != nil {
		return nil, describeSyntax(name, err)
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

// firstDocuments returns up to two documents that are not empty, which is enough to tell one from many.
func firstDocuments(data []byte) ([]*yaml.Node, error) {
	// Text copied from a web page has no-break spaces, which YAML does not take for spaces.
	text := bytes.ReplaceAll(files.UTF8(data), []byte("\u00a0"), []byte(" "))
	decoder := yaml.NewDecoder(bytes.NewReader(text))

	var documents []*yaml.Node
	for len(documents) < 2 {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}

		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
	return documents, nil
}

// describeSyntax places a syntax error at its line. The library gives the line and the cause only as text.
func describeSyntax(name string, err error) error {
	// The library quotes the name of an alias, which is a value that starts with *, and may be a password.
	if strings.Contains(err.Error(), "unknown anchor") {
		return problem.New(name, "not valid YAML: an alias has no anchor; quote values that start with *")
	}

	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return problem.New(name, "%v", err)
	}
	line, cause := parts[1], parts[2]

	hint := ""
	if strings.Contains(cause, "cannot start any token") || strings.Contains(cause, "tab") {
		hint = "; indent with spaces, not tabs, quote values that start with a symbol, and remove any ``` lines"
	}
	if line != "" {
		name += ":" + line
	}
	return problem.New(name, "not valid YAML: %s%s", cause, hint)
}

// reader converts the library's nodes, and collects the problems that it meets.
type reader struct {
	name     string
	nodes    int
	tooLarge bool
	problems problem.List
}

func (r *reader) where(n *yaml.Node) string { return fmt.Sprintf("%s:%d", r.name, n.Line) }

func (r *reader) convert(from *yaml.Node, depth int) *Node {
	node := &Node{Where: r.where(from)}

	r.nodes++
	if !r.tooLarge && (r.nodes > maxNodes || depth > maxDepth) {
		r.tooLarge = true
		r.problems.Add(node.Where, "too much nesting, or too many aliases or values")
	}
	if r.tooLarge {
		return node
	}

	switch {
	case from.Kind == yaml.AliasNode:
		return r.convert(from.Alias, depth+1)
	case from.Kind == yaml.SequenceNode:
		node.Kind = List
		for _, item := range from.Content {
			node.Children = append(node.Children, r.convert(item, depth+1))
		}
	case from.Kind == yaml.MappingNode:
		node.Kind = Map
		node.Children = r.entries(from, depth)
	case from.Tag != "!!null":
		node.Kind = Scalar
		node.Text = from.Value
		if from.Style&yaml.LiteralStyle != 0 {
			node.TextLine = from.Line + 1
		}
	}
	return node
}

// entries converts a map. Its own keys win over those that << merges in.
func (r *reader) entries(from *yaml.Node, depth int) []*Node {
	var own, merged []*Node
	seen := map[string]string{}
	for pair := range slices.Chunk(from.Content, 2) {
		key := pair[0]
		value := r.convert(pair[1], depth+1)
		if key.Tag == "!!merge" {
			for _, source := range value.Items() {
				if source.Kind != Map {
					r.problems.Add(r.where(key), "<< needs a map")
				}
				merged = append(merged, source.Children...)
			}
			continue
		}

		value.Key = key.Value
		value.Where = r.where(key)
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

package avro

import (
	"strings"

	twmb "github.com/twmb/avro"
	"github.com/twmb/avro/atype"
)

// shape is one type of a schema, with its references resolved.
type shape struct {
	kind    string // one of package atype's
	logical string // "" unless it is valid for the kind
	path    string // of the field where it first appears
	theme   theme

	parts            []*shape // a record's fields, a union's branches, or the items of an array or a map
	paths            []string // of its parts
	size             int      // a fixed's bytes, or an enum's symbols
	precision, scale int

	least    int // the cost of its cheapest value
	cheapest int // the branch of a union that has it
}

// compiler turns the library's tree into shapes.
type compiler struct {
	definitions map[string]*twmb.SchemaNode // by full name
	compiled    map[*twmb.SchemaNode]*shape
	shapes      []*shape
}

func compile(root *twmb.SchemaNode, imports []*twmb.SchemaNode) (*shape, []*shape) {
	c := compiler{definitions: map[string]*twmb.SchemaNode{}, compiled: map[*twmb.SchemaNode]*shape{}}
	for _, imported := range imports {
		c.define(imported)
	}
	c.define(root)

	top := c.shapeOf(root, "", "")
	return top, c.shapes
}

func isNamed(node *twmb.SchemaNode) bool {
	switch node.Type {
	case atype.Record, atype.Error, atype.Enum, atype.Fixed:
		return node.Name != ""
	}
	return false
}

func fullName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

// partsOf passes over the attributes that a node has but its kind does not use.
func partsOf(node *twmb.SchemaNode) (parts []*twmb.SchemaNode) {
	switch {
	case node.Type == atype.Array && node.Items != nil:
		parts = append(parts, node.Items)
	case node.Type == atype.Map && node.Values != nil:
		parts = append(parts, node.Values)
	case node.Type == atype.Record || node.Type == atype.Error:
		for i := range node.Fields {
			parts = append(parts, &node.Fields[i].Type)
		}
	default:
		for i := range node.Branches {
			parts = append(parts, &node.Branches[i])
		}
	}
	return parts
}

func (c *compiler) define(node *twmb.SchemaNode) {
	if isNamed(node) {
		c.definitions[fullName(node.Namespace, node.Name)] = node
	}
	for _, part := range partsOf(node) {
		c.define(part)
	}
}

// resolve returns the definition that a node refers to, or else the node.
func (c *compiler) resolve(node *twmb.SchemaNode, namespace string) *twmb.SchemaNode {
	if isNamed(node) {
		return c.definitions[fullName(node.Namespace, node.Name)]
	}
	if node.Branches != nil || len(partsOf(node)) > 0 {
		return node
	}

	for _, name := range []string{fullName(namespace, node.Type), node.Type} {
		if definition := c.definitions[name]; definition != nil {
			return definition
		}
	}
	return node
}

func (c *compiler) shapeOf(node *twmb.SchemaNode, namespace, path string) *shape {
	node = c.resolve(node, namespace)
	if s := c.compiled[node]; s != nil {
		return s
	}

	s := &shape{kind: node.Type, path: path, size: node.Size, precision: node.Precision, scale: node.Scale}
	s.theme = themeOf(path[strings.LastIndex(path, ".")+1:])
	c.compiled[node] = s

	if node.OkLogicalType() {
		s.logical = node.LogicalType
	}

	switch s.kind {
	case atype.Enum:
		s.size = len(node.Symbols)
	case atype.Record, atype.Error:
		s.kind = atype.Record
		name := fullName(node.Namespace, node.Name)
		namespace = name[:max(0, strings.LastIndex(name, "."))]
	}

	for i, part := range partsOf(node) {
		inner := path
		if s.kind == atype.Record {
			inner = pathTo(path, node.Fields[i].Name)
		}
		s.paths = append(s.paths, inner)
		s.parts = append(s.parts, c.shapeOf(part, namespace, inner))
	}

	c.shapes = append(c.shapes, s)
	return s
}

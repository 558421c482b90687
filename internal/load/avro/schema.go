// Package avro makes up values for an Avro schema, in the wire format of a schema registry.
//
// A [Schema] is a graph of shapes, one for each type. A value's cost is its bytes plus the number of its parts, and
// bounds both memory and time. A value's stretch multiplies the lengths of its free text, its bytes and its outermost
// arrays and maps: at 1 they have their natural lengths.
package avro

import (
	"strings"

	twmb "github.com/twmb/avro"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
)

// Schema is a checked schema, for which values can be made.
type Schema struct {
	Name string // its file or its subject
	Text string

	root   *shape
	shapes []*shape // Each comes after its parts, except in a cycle.
}

// ReadFile reads an .avsc file.
func ReadFile(path string) (*Schema, error) {
	text, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// The rules for names. A registry may hold names that today's Java library refuses, such as a namespace with a hyphen.
var (
	javaNames = twmb.WithLaxNames(twmb.JavaNaming)
	anyNames  = twmb.WithLaxNames(nil)
)

// Parse checks a schema that a person wrote. The error is a problem.List.
func Parse(name, text string) (*Schema, error) {
	text = blankComments(text)
	if err := checkJSON(name, text); err != nil {
		return nil, err
	}

	parsed, err := twmb.Parse(text, javaNames)
	if err != nil {
		return nil, mistakeIn(name, text, err)
	}
	return newSchema(name, text, parsed.Root(), nil)
}

// ParseRegistered reads a schema that a registry has accepted, and that the user may be unable to change. So it overlooks
// the faults that leave the encoding clear. Imports are the schemas that it refers to, each after its own.
func ParseRegistered(name, text string, imports []string) (*Schema, error) {
	var roots []*twmb.SchemaNode
	var cache twmb.SchemaCache
	for _, imported := range imports {
		parsed, err := cache.Parse(essentials(imported), anyNames)
		if err != nil {
			return nil, problem.New(name, "a schema that it refers to is not valid Avro: %s", reasonOf(err))
		}
		roots = append(roots, parsed.Root())
	}

	parsed, err := cache.Parse(essentials(text), anyNames)
	if err != nil {
		return nil, problem.New(name, "it is not valid Avro: %s", reasonOf(err))
	}
	return newSchema(name, text, parsed.Root(), roots)
}

func newSchema(name, text string, root *twmb.SchemaNode, imports []*twmb.SchemaNode) (*Schema, error) {
	s := &Schema{Name: name, Text: strings.TrimSpace(text)}
	s.root, s.shapes = compile(root, imports)
	if err := s.checkBounded(); err != nil {
		return nil, err
	}
	return s, nil
}

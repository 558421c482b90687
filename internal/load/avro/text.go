package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	twmb "github.com/twmb/avro"

	"github.com/kperf/kperf/internal/problem"
)

// stringOrComment also matches one that never ends, so that no text is searched twice.
var stringOrComment = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?|//[^\n]*|/\*.*?(?:\*/|$)`)

// blankComments puts spaces for the comments that Java's parser allows, so that the rest keeps its lines and columns.
func blankComments(text string) string {
	blank := func(r rune) rune {
		if r == '\n' {
			return r
		}
		return ' '
	}

	return stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "//") || strings.HasPrefix(match, "/*") && strings.HasSuffix(match[2:], "*/") {
			return strings.Map(blank, match)
		}
		return match
	})
}

func checkJSON(name, text string) error {
	if strings.TrimSpace(text) == "" {
		return problem.New(name, "it is empty, and should hold an Avro schema in JSON")
	}

	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	syntax, bad := errors.AsType[*json.SyntaxError](err)
	if !bad {
		return nil
	}

	before := text[:min(max(syntax.Offset-1, 0), int64(len(text)))]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:])

	// The library quotes only the first byte of a character.
	reason := syntax.Error()
	if r, size := utf8.DecodeRuneInString(text[len(before):]); size > 1 {
		reason = fmt.Sprintf("invalid character %#U", r)
	}
	return problem.New(fmt.Sprintf("%s:%d:%d", name, line, column), "an Avro schema is JSON, and this is not: %s", reason)
}

// treeOf decodes JSON with its numbers as they are written. It returns nil for any other text.
func treeOf(text string) (tree any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return nil
	}
	return tree
}

// essentials returns a schema without what a registry does not check, and what has no bearing on the encoding: its
// defaults, and the decimals that are not valid, which Avro's specification says to treat as their underlying type.
func essentials(text string) string {
	tree := treeOf(text)
	if tree == nil {
		return text
	}

	dropUnchecked(tree)
	reduced, _ := json.Marshal(tree) // It came from JSON.
	return string(reduced)
}

func dropUnchecked(node any) {
	switch node := node.(type) {
	case []any:
		for _, part := range node {
			dropUnchecked(part)
		}

	case map[string]any:
		delete(node, "default")
		if node["logicalType"] == "decimal" && !isValidDecimal(node) {
			delete(node, "logicalType")
			delete(node, "precision")
			delete(node, "scale")
		}

		for _, key := range []string{"type", "items", "values", "fields"} {
			dropUnchecked(node[key])
		}
	}
}

// isValidDecimal asks the library about the type alone.
func isValidDecimal(node map[string]any) bool {
	alone, _ := json.Marshal(node) // It came from JSON.
	_, err := twmb.Parse(string(alone), anyNames)
	return err == nil
}

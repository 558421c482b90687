package security

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kperf/kperf/internal/files"
)

// relation is one `name = value` of a krb5.conf.
type relation struct {
	section string
	group   string // The group holds the names of the braces around the relation, with a space between them.
	name    string
	value   string
	where   string // This is file:line.
}

// profile is a krb5.conf with all that it includes, in the order in which MIT Kerberos reads it.
// The Kerberos library has a parser too, but it follows no includes, keeps only the last of two sections with
// one name, and panics on nested braces.
type profile struct {
	relations []relation
	seen      map[string]bool // These files were read, so a circle of includes ends.
}

// includedName matches the files that includedir takes from a folder.
var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

// include adds a file, or the files in a folder. It passes over what cannot be read, because a krb5.conf that
// was copied into a container often names folders that stayed behind.
func (p *profile) include(path string) error {
	if p.seen[path] {
		return nil
	}
	p.seen[path] = true

	if text, err := files.ReadText(path); err == nil {
		return p.parse(path, text, p.include)
	}

	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() || !includedName.MatchString(entry.Name()) {
			continue
		}
		if err := p.include(filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

var includeLine = regexp.MustCompile(`^include(?:dir)?\s+([^=\s].*)$`)

// parse adds the relations of one file, and calls include for each file or folder that it names.
func (p *profile) parse(path, text string, include func(path string) error) error {
	var section, lastName string
	var groups []string

	for i, line := range strings.Split(text, "\n") {
		where := fmt.Sprintf("%s:%d", path, i+1)
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		line = strings.TrimSpace(line)

		name, value, isRelation := strings.Cut(line, "=")
		name = strings.TrimRight(name, "* \t") // A star marks a value as final.
		value = strings.Trim(value, "\" \t")

		switch included := includeLine.FindStringSubmatch(line); {
		case included != nil:
			if err := include(included[1]); err != nil {
				return err
			}

		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[]* \t")
			groups = nil

		case line == "", section != "libdefaults" && section != "realms" && section != "domain_realm":
			// The other sections are for servers and other programs.

		case value == "{":
			groups = append(groups, name)
		case line == "{":
			groups = append(groups, lastName)
		case strings.HasPrefix(line, "}") && len(groups) > 0:
			groups = groups[:len(groups)-1]

		case isRelation:
			lastName = name
			if value != "" {
				group := strings.Join(groups, " ")
				p.relations = append(p.relations, relation{section, group, strings.ToLower(name), value, where})
			}

		default:
			return fmt.Errorf("%s: expected name = value, a [section], or the brace that closes a group", where)
		}
	}
	return nil
}

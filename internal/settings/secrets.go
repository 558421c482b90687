package settings

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/security"
	"github.com/kperf/kperf/internal/problem"
)

// A slip can put a secret in the wrong place. With its separator or its backslash lost, it becomes a key.
// With the line break before it lost, it becomes a part of another property's value. So Canonical veils a
// key that may hold one, and checkOneProperty refuses such a value, before other code can quote either.

// Hidden stands for a secret wherever a setting is shown or saved.
const Hidden = "[hidden]"

var secretKey = regexp.MustCompile(`(?i)password|passphrase|secret|token|jaas|credential|\.key$|user\.info`)

// Secret reports whether a setting's value must not be shown. That of an unknown client property might be a secret.
func Secret(name string) bool {
	if row := byName[name]; row != nil {
		return row.secret
	}
	if key, isProperty := strings.CutPrefix(name, CommandProperty+"."); isProperty {
		return !providerSetting.MatchString(key)
	}
	return secretKey.MatchString(name)
}

// SecretProperty reports whether a key is that of a client property which is known to hold a secret.
func SecretProperty(key string) bool {
	if row := byProperty[key]; row != nil {
		return row.secret
	}
	return Ignored[key] != "" && secretKey.MatchString(key)
}

// Redacted returns a copy of settings with canonical names that is safe to show.
// It leaves out those with a veiled key, which have no effect.
func Redacted(texts map[string]string) map[string]string {
	safe := maps.Clone(texts)
	for name, text := range safe {
		switch {
		case veiled(ShortName(name)):
			delete(safe, name)
		case name == Fault:
			safe[name] = ShownFaults(text)
		case name == Header:
			safe[name] = shownHeaders(text)
		case Secret(name) || checkOneProperty(name, text) != nil || hasStrayWords(name, text):
			safe[name] = Hidden
		case name == SchemaRegistry:
			safe[name] = security.HideLogins(text, Hidden)
		}
	}
	return safe
}

// HoldsSecret reports whether a part of a value must not be shown, although its setting is no secret.
func HoldsSecret(name, text string) bool {
	return name == Header && hasSecretHeader(text) || name == SchemaRegistry && strings.ContainsAny(text, "@?#")
}

var veilSeed = maphash.MakeSeed()

// veil returns a stand-in that tells two texts apart, and says nothing else of them outside this process.
func veil(text string) string {
	return fmt.Sprintf("%s-%08x", Hidden, uint32(maphash.String(veilSeed, text)))
}

var veilShape = regexp.MustCompile(`^\[hidden\]-[0-9a-f]{8}$`)

func veiled(key string) bool { return veilShape.MatchString(key) }

var (
	dottedWords = regexp.MustCompile(`^[a-z][a-z_-]*(\.[a-z][a-z_-]*)+$`)
	plainWord   = regexp.MustCompile(`^[\w.-]*$`)
	// afterSecret matches a text that goes on where the name of a secret ends.
	afterSecret = regexp.MustCompile(`(?is)(password|passphrase|secret|token|user.info|` + secretNames() + `).`)
)

// secretNames returns a pattern for the secret properties, with any character in place of a dot.
func secretNames() string {
	var names []string
	for _, row := range Table {
		if row.secret {
			names = append(names, row.Property)
		}
	}
	return strings.Join(names, "|")
}

// showable reports whether the key of a client property cannot be, or hold, a piece of a secret.
func showable(key string) bool {
	if KnownProperty(key) {
		return true
	}
	if afterSecret.MatchString(key) {
		return false
	}
	return dottedWords.MatchString(key) || suggestProperty(key) != ""
}

// suggestProperty names the property that a key is a misspelling of, as problem.Suggest does.
func suggestProperty(key string) string { return problem.Suggest(key, propertyNames) }

var propertyNames = slices.Sorted(maps.Keys(byProperty))

var (
	port = regexp.MustCompile(`:\d{1,5}([\s,]|$)`)
	// anotherProperty matches the start of an entry inside a value.
	anotherProperty = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`[\s,;][a-z]\w*(\.[\w-]+)+\s*=`,
		`(password|passphrase|secret|token|credential)\w*["']?\s*=`,
		`(\.password|\.passphrase|\.secret|\.token|auth\.user\.info|` + secretNames() + `)["']?[\s=:]+\S`,
		`(sasl|ssl\.\w+)\.password[^/]`,
	}, "|"))

	errRunsOn = errors.New("its value runs on into another property; each needs a line or a flag of its own, " +
		"and only a line that goes on ends in a backslash")
)

// checkOneProperty refuses a value of one of Kafka's settings that has swallowed the next.
// The value of a secret is never shown, and may hold anything.
func checkOneProperty(name, text string) error {
	row := byName[name]
	if row != nil && row.Property == "" || Secret(name) {
		return nil
	}

	text = strings.TrimSpace(text)
	if name == "bootstrap-server" { // A host may be named like a secret.
		text = port.ReplaceAllString(text, ",")
	}
	if anotherProperty.MatchString(text) {
		return errRunsOn
	}
	return nil
}

var severalWords = regexp.MustCompile(`[^,\s]\s+\S|=`)

// oneWord matches the security properties whose value is a single word. More words may be the next line's secret.
var oneWord = regexp.MustCompile(`\.(protocol|mechanisms?|type|class|method|algorithm|name)$`)

func hasStrayWords(name, text string) bool {
	row := byName[name]
	return row != nil && row.Group == "Security" && oneWord.MatchString(name) && severalWords.MatchString(text)
}

// quotable reports whether a message may repeat the value of a client property.
func (v Value) quotable() bool { return v.reference == "" && !severalWords.MatchString(v.Text) }

// discreet rewords a parser's error if the value that it quotes may hold a secret.
func (v Value) discreet(err error) error {
	_, ignored := errors.AsType[ignoredError](err)

	switch {
	case err == nil || ignored || isClamped(err) || v.quotable():
		return err
	case v.reference != "":
		return errors.New("its config provider gives a value that is not valid, and is not shown as it may be a secret")
	}
	return errors.New("its value is not valid, and is not shown as it has several words; " +
		"a comment or another property needs a line of its own")
}

// conceal takes the values that may hold a secret out of the mistakes in security properties.
func (c *Config) conceal(err error) error {
	var problems problem.List
	problems.Merge("", err)

	for name := range c.security {
		value := c.given[CommandProperty+"."+name]
		text := c.security[name]
		if value.quotable() || text == "" {
			continue
		}

		quoted := fmt.Sprintf("%q", text)
		hide := strings.NewReplacer(quoted, "its value")
		if value.reference != "" {
			hide = strings.NewReplacer(quoted, "its config provider's value", text, Hidden)
		}
		for i, p := range problems {
			if p.Where == value.Where {
				problems[i].Message = hide.Replace(p.Message)
			}
		}
	}
	return problems.Err()
}

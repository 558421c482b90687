package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
)

const (
	// Header is the name of the setting that lists the headers of every record, one to a line.
	Header = "header"
	// NoHeaders is its value for an empty list.
	NoHeaders = "none"

	mostHeaders     = 1000
	mostHeaderBytes = 100_000 // of one header
)

var (
	secretHeaderKey = regexp.MustCompile(secretKey.String() +
		`|authori[sz]|authentic|(^|[^a-z])(auth|jwt|pwd|pass)([^a-z]|$)|passwd|(api|access|private).?key|cookie|signature|session`)
	// secretHeaderValue matches HTTP's logins, a JSON Web Token, and a URL with a login.
	secretHeaderValue = regexp.MustCompile(`^(?i:bearer|basic)\s|eyJ[\w-]+\.[\w-]+\.|://[^/\s]*@`)

	errHeaderForm = errors.New("a header is KEY=VALUE on one line, with no space in its key; quote one that has spaces or commas")
)

// header is one line of the setting.
type header struct{ key, value string }

// readHeader's errors quote nothing, because a header in the wrong form may be all secret.
func readHeader(line string) (header, error) {
	key, value, found := strings.Cut(line, "=")
	h := header{strings.TrimSpace(key), strings.TrimSpace(value)}
	inHTTPForm := strings.Contains(h.key, ":") && secretHeaderKey.MatchString(h.key)

	switch {
	case !found || h.key == "" || inHTTPForm || strings.ContainsFunc(h.key, unicode.IsSpace):
		return header{}, errHeaderForm
	case strings.ContainsFunc(h.key+h.value, unicode.IsControl):
		return header{}, errHeaderForm
	case h.key == verify.HeaderKey:
		return header{}, fmt.Errorf("the key %s is reserved for the stamp by which kperf checks records", verify.HeaderKey)
	case len(h.key)+len(h.value) > mostHeaderBytes:
		return header{}, fmt.Errorf("a header has at most %s bytes", units.Whole(mostHeaderBytes))
	}
	return h, nil
}

// CheckHeader refuses a text that is not one header.
func CheckHeader(text string) error {
	if text == NoHeaders {
		return nil
	}

	_, err := readHeader(text)
	return err
}

func (h header) secret() bool {
	if h.value == "" || plainReference.MatchString(h.value) && properties.HasReference(h.value) {
		return false
	}
	return h.value == Hidden || secretHeaderKey.MatchString(h.key) || secretHeaderValue.MatchString(h.value)
}

// headers is the parser of the setting. Its canonical text still holds the secrets, which Redacted takes out.
func headers(c *Config, text string) (string, error) {
	lines := strings.Split(text, "\n")
	switch {
	case text == NoHeaders:
		return text, nil
	case slices.Contains(lines, NoHeaders):
		return "", fmt.Errorf("%s cannot go with other headers", NoHeaders)
	case len(lines) > mostHeaders:
		return "", fmt.Errorf("there are %s, and a record takes at most %s", units.Plural(len(lines), "header"), units.Whole(mostHeaders))
	}

	for i, line := range lines {
		h, err := readHeader(line)
		if err != nil {
			return "", err
		}
		if h.value == Hidden {
			return "", fmt.Errorf("the header %s was not saved with the result, as it may be a secret; give it again", h.key)
		}

		lines[i] = h.key + "=" + h.value
		c.Payload.NamedHeaders = append(c.Payload.NamedHeaders, kgo.RecordHeader{Key: h.key, Value: []byte(c.provide(h))})
	}
	return strings.Join(lines, "\n"), nil
}

// provide returns a header's value, with what its references to config providers give. If one gives nothing, Load fails.
func (c *Config) provide(h header) string {
	value, unresolved := c.providers.Expand(h.value)

	switch {
	case len(unresolved) > 0:
		c.unprovided.Add(c.given[Header].Where, "the header %s has no value: %v", h.key, unresolved[0].Reason)
	case value == h.value && properties.HasReference(value):
		c.unprovided.Add(c.given[Header].Where, "the header %s has a reference, which needs its provider in config.providers", h.key)
	}
	return value
}

// shownHeaders returns a list of headers without the values that may be secrets.
func shownHeaders(list string) string {
	if list == NoHeaders {
		return list
	}

	lines := strings.Split(strings.TrimSpace(list), "\n")
	for i, line := range lines {
		h, err := readHeader(line)
		if err != nil {
			return Hidden
		}
		if h.secret() {
			lines[i] = h.key + "=" + Hidden
		}
	}
	return strings.Join(lines, "\n")
}

// hasSecretHeader reports whether a list of headers has a value that must not be shown.
func hasSecretHeader(list string) bool {
	return slices.ContainsFunc(strings.Split(list, "\n"), func(line string) bool {
		h, err := readHeader(line)
		return err == nil && h.secret()
	})
}

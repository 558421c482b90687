// Package security turns a Java client's ssl.* and sasl.* properties into a TLS configuration
// and a SASL mechanism. Its errors name properties and files, never values that could be secret.
package security

import (
	"crypto/tls"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/kperf/kperf/internal/units"
)

// Properties are the security properties that the user set, under Java's names.
type Properties map[string]string

// first returns the first of several names for one thing that has a value, and that value.
func (p Properties) first(names ...string) (name, value string) {
	for _, name := range names {
		if p[name] != "" {
			return name, p[name]
		}
	}
	return names[0], ""
}

// Credentials is how to connect. A nil field is not used.
type Credentials struct {
	TLS    *tls.Config
	SASL   sasl.Mechanism
	Unused []string // Unused lists the JAAS options that kperf does not read.
}

// Error is a mistake in one property.
type Error struct {
	Property string
	Err      error
}

func (e *Error) Error() string { return e.Property + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func errorIn(property, format string, args ...any) error {
	return &Error{property, fmt.Errorf(format, args...)}
}

// Protocol returns the security.protocol in upper case.
func (p Properties) Protocol() (string, error) {
	if p["security.protocol"] == "" {
		return "PLAINTEXT", nil
	}

	protocol, err := units.Choice(p["security.protocol"], "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if err != nil {
		return "", &Error{"security.protocol", err}
	}
	return protocol, nil
}

// Load reads every key store and credential. It makes no connection.
func Load(p Properties) (Credentials, error) {
	var c Credentials
	protocol, err := p.Protocol()
	if err != nil {
		return c, err
	}

	if strings.HasSuffix(protocol, "SSL") {
		c.TLS, err = loadTLS(p)
		if err != nil {
			return c, err
		}
	}

	if strings.HasPrefix(protocol, "SASL") {
		c.SASL, c.Unused, err = loadSASL(p)
	}
	return c, err
}

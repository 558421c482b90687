// Package security turns a Java client's ssl.* and sasl.* properties into a TLS configuration
// and a SASL mechanism. Its errors name properties and files, never values that could be secret.
//
// A login is what the properties and the JAAS module say together, and a setting is one value of either.
// With OAUTHBEARER, a source makes or fetches tokens. A token server gives one in exchange for a grant, such
// as a client's secret or an assertion, which is a token that the client signed itself.
package security

import (
	"cmp"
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
	TLS  *TLS
	SASL sasl.Mechanism

	Unused []string // Unused lists the JAAS options that kperf does not read.
	Idle   []string // Idle lists the properties that are for another kind of login.
	NotRun []Class  // NotRun lists the user's own classes, in whose place kperf logs in the standard way.

	secrets *secrets
}

// Redact makes what a server said of a login fit to print: one short line that repeats no secret.
func (c Credentials) Redact(text string) string { return c.secrets.redact(text) }

// LoginError means that credentials could not be had, before any broker was asked.
type LoginError struct{ Err error }

func (e *LoginError) Error() string { return e.Err.Error() }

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
// The unused JAAS options are listed even if there is an error.
func Load(p Properties) (Credentials, error) {
	var c Credentials
	protocol, err := p.Protocol()
	if err != nil {
		return c, err
	}

	var tlsErr, saslErr error
	if strings.HasSuffix(protocol, "SSL") {
		c.TLS, tlsErr = loadTLS(p)
	}
	if strings.HasPrefix(protocol, "SASL") {
		saslErr = c.loadSASL(p)
	}
	return c, cmp.Or(tlsErr, saslErr)
}

package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/warning"
)

var (
	// providerSetting matches the properties that declare Kafka's own config providers. None holds a secret.
	providerSetting = regexp.MustCompile(
		`^config\.providers(\.[\w.-]+\.(class|param\.allowed\.paths|param\.allowlist\.pattern))?$`)
	plainReference = regexp.MustCompile(`^\$\{[^\s"'=;]+\}$`)
)

func (g Given) providers() properties.Providers {
	return properties.DeclaredProviders(func(key string) string { return g[CommandProperty+"."+key].Text })
}

// expand replaces the references to config providers in a client property. One that gives no value stays as it
// is, as in Java, and the error says why. Where Java would not start, Load fails: until then the file that a
// provider reads need not exist, since it is often only beside the cluster.
func (c *Config) expand(row *Row, value Value) (Value, error) {
	expanded, unresolved := c.providers.Expand(value.Text)
	if expanded != value.Text {
		value.reference = value.Text
		value.Text = expanded
	}

	var first error
	for _, u := range unresolved {
		reference := "a reference to a config provider"
		if plainReference.MatchString(u.Reference) {
			reference = u.Reference
		}

		err := fmt.Errorf("%s has no value: %w", reference, u.Reason)
		if u.Fatal() {
			c.unprovided.Add(value.Where, "%s: %v", row.Property, err)
		} else {
			c.note(warning.PropertyIgnored, "%s (%s): %v. It stays as it is written.", row.Property, value.Where, err)
		}
		if first == nil {
			first = err
		}
	}
	return value, first
}

// explainReference adds the likely cause to the error of a value that still holds a reference.
func explainReference(value Value, err error) error {
	if !properties.HasReference(value.Text) {
		return err
	}
	return fmt.Errorf("%w; a reference needs its provider in config.providers, with a class", err)
}

// freeText reports whether a row takes any text, so that a secret given by mistake would not be refused.
func (c *Config) freeText(row *Row) bool {
	_, ofSecurity := c.security[row.Property]
	_, ofRegistry := c.registry[row.Property]
	isName := slices.Contains([]string{"client.id", "client.rack", "transactional.id"}, row.Property)
	return isName || ofRegistry || ofSecurity && row.Name != SecurityProtocol
}

// loadSecurity is loadCredentials once the config providers have given all that they must.
func (c *Config) loadSecurity() error {
	if len(c.unprovided) > 0 {
		return c.unprovided
	}
	return c.conceal(c.loadCredentials())
}

// ofProvider reports whether a key is a config provider's, whatever its class.
func ofProvider(key string) bool { return strings.HasPrefix(key, properties.ProvidersKey+".") }

package settings

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/registry"
	"github.com/kperf/kperf/internal/kafka/security"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// SchemaRegistry is the name of the setting that lists the registry's addresses.
const SchemaRegistry = "schema-registry"

// RegistryOfPods stands for the registry while a Job is checked. Its address or login may be only in the Job's Secret, and
// this machine may not reach it, so it is not asked.
const RegistryOfPods = "[the registry of the pods]"

// The properties of a schema registry. Those of its login may have security.RegistryPrefix, and those of TLS must.
const (
	registryLoginNames = `basic.auth.credentials.source basic.auth.user.info bearer.auth.credentials.source bearer.auth.token`
	registryTLSNames   = `ssl.protocol ssl.enabled.protocols ssl.cipher.suites ssl.endpoint.identification.algorithm
		ssl.truststore.location ssl.truststore.type ssl.truststore.password ssl.truststore.certificates
		ssl.keystore.location ssl.keystore.type ssl.keystore.password ssl.keystore.key ssl.keystore.certificate.chain
		ssl.key.password`
	registrySecretNames = `basic.auth.user.info bearer.auth.token ` + secretSecurityNames
)

var registryRows = registryProperties()

func registryProperties() (rows []Row) {
	names := strings.Fields(registryLoginNames)
	for name := range strings.FieldsSeq(registryLoginNames + " " + registryTLSNames) {
		names = append(names, security.RegistryPrefix+name)
	}

	for _, name := range names {
		row := property(name, Modes, "", ofRegistry(name))
		row.Group = "Security"
		row.secret = slices.Contains(strings.Fields(registrySecretNames), strings.TrimPrefix(name, security.RegistryPrefix))
		rows = append(rows, row)
	}
	return rows
}

// ofRegistry takes any text, because an application's file names its registry whether or not a run has a use for it.
func ofRegistry(property string) parser {
	return func(c *Config, text string) (string, error) {
		c.registry[property] = text
		return text, nil
	}
}

// OfRegistry reports whether a setting says how to reach the schema registry.
func OfRegistry(name string) bool {
	return name == SchemaRegistry || slices.ContainsFunc(registryRows, func(row Row) bool { return row.Name == name })
}

func (c *Config) hasRegistry() bool { return c.registry[security.RegistryURL] != "" }

func (c *Config) registryIsOfPods() bool { return c.registry[security.RegistryURL] == RegistryOfPods }

// omitRegistry drops the registry's properties from a run that has no use for them.
func (c *Config) omitRegistry(reason string) {
	for _, property := range slices.Sorted(maps.Keys(c.registry)) {
		name := byProperty[property].Name
		if value := c.given[name]; !value.inherited && !c.registryIsOfPods() {
			c.note(warning.PropertyIgnored, "%s (%s) is ignored: %s.", property, strings.TrimSuffix(value.Where, " "+property), reason)
		}
		delete(c.Effective, name)
	}
}

// LoadRegistry returns a client for the schema registry, or nil if the settings name none. It makes no connection.
func (c *Config) LoadRegistry() (*registry.Client, error) {
	if !c.hasRegistry() || c.registryIsOfPods() {
		return nil, nil
	}
	if strings.Contains(c.registry[security.RegistryURL], Hidden) {
		return nil, problem.New(c.Where(SchemaRegistry), "its login was not saved with the result; give it again")
	}

	access, err := security.LoadRegistry(c.registry, c.security)
	if mistake, ok := errors.AsType[*security.Error](err); ok {
		return nil, problem.New(c.whereProperty(mistake.Property), "%v", mistake)
	}
	if err != nil {
		return nil, err
	}
	return registry.New(access)
}

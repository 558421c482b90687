package settings

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/security"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// The properties that package security reads, under Java's names and librdkafka's.
const (
	openSecurityNames = `security.protocol ssl.protocol ssl.enabled.protocols ssl.cipher.suites
		ssl.endpoint.identification.algorithm enable.ssl.certificate.verification
		ssl.truststore.location ssl.truststore.type ssl.keystore.location ssl.keystore.type
		ssl.ca.location ssl.certificate.location ssl.key.location
		sasl.mechanism sasl.mechanisms sasl.login.callback.handler.class sasl.client.callback.handler.class
		sasl.kerberos.service.name sasl.kerberos.principal sasl.kerberos.keytab
		sasl.oauthbearer.scope sasl.oauthbearer.method sasl.oauthbearer.grant.type
		sasl.oauthbearer.jwt.retriever.class sasl.oauthbearer.header.urlencode
		sasl.oauthbearer.metadata.authentication.type enable.sasl.oauthbearer.unsecure.jwt
		sasl.oauthbearer.assertion.algorithm sasl.oauthbearer.assertion.file
		sasl.oauthbearer.assertion.private.key.file
		sasl.oauthbearer.assertion.template.file sasl.oauthbearer.assertion.jwt.template.file
		sasl.oauthbearer.assertion.claim.aud sasl.oauthbearer.assertion.claim.jti.include
		sasl.oauthbearer.assertion.claim.exp.seconds sasl.oauthbearer.assertion.claim.nbf.seconds
		https.ca.location`

	secretSecurityNames = `ssl.truststore.password ssl.keystore.password ssl.key.password
		ssl.truststore.certificates ssl.keystore.key ssl.keystore.certificate.chain
		ssl.ca.pem ssl.certificate.pem ssl.key.pem
		sasl.jaas.config sasl.username sasl.password sasl.oauthbearer.token.endpoint.url
		sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.client.credentials.client.secret
		sasl.oauthbearer.client.id sasl.oauthbearer.client.secret
		sasl.oauthbearer.extensions sasl.oauthbearer.config
		sasl.oauthbearer.assertion.claim.iss sasl.oauthbearer.assertion.claim.sub
		sasl.oauthbearer.assertion.private.key.pem sasl.oauthbearer.assertion.private.key.passphrase
		https.ca.pem`
)

func securityProperties() (rows []Row) {
	secret := strings.Fields(secretSecurityNames)
	for _, name := range slices.Concat(strings.Fields(openSecurityNames), secret) {
		row := property(name, Modes, "", func(c *Config, text string) (string, error) {
			c.security[name] = text
			return text, nil
		})
		row.Group = "Security"
		row.secret = slices.Contains(secret, name)
		rows = append(rows, row)
	}
	return rows
}

// loadCredentials reads the key stores and the login. It notes what has no effect even if it finds a mistake,
// because that is often the mistake's cause.
func (c *Config) loadCredentials() (err error) {
	c.Client.Credentials, err = security.Load(c.security)
	c.noteUnusedSecurity()

	mistake, ok := errors.AsType[*security.Error](err)
	if !ok {
		return err
	}

	return problem.New(c.whereProperty(mistake.Property), "%v", mistake)
}

// whereProperty is Where for a client property. One that is missing belongs in the properties file, if there is one.
func (c *Config) whereProperty(property string) string {
	name := CommandProperty + "." + property
	if property == security.RegistryURL {
		name = SchemaRegistry
	}

	if file := c.given["command-config"]; !c.Has(name) && file.Text != "" {
		return file.Text
	}
	return c.Where(name)
}

func (c *Config) noteUnusedSecurity() {
	for _, option := range c.Client.Credentials.Unused {
		c.note(warning.PropertyIgnored, "The JAAS option %s is ignored: kperf has no use for it.", option)
	}
	for _, name := range c.Client.Credentials.Idle {
		c.note(warning.PropertyIgnored, "%s has no effect on the login that the other settings choose.", name)
	}
	for _, class := range c.Client.Credentials.NotRun {
		c.note(warning.PropertyIgnored, "kperf cannot run %s, which %s names, and logs in the standard way.",
			class.Name, class.Property)
	}

	protocol, err := c.security.Protocol()
	if err != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.security)) {
		if !strings.Contains(protocol, securityLayer(name)) {
			c.note(warning.PropertyIgnored, "%s has no effect, because security.protocol is %s.", name, protocol)
		}
	}
}

// securityLayer returns the word that security.protocol must hold for a property to have an effect.
func securityLayer(name string) string {
	switch {
	case name == "security.protocol":
		return ""
	case strings.HasPrefix(strings.TrimPrefix(name, "enable."), "ssl."):
		return "SSL"
	}
	return "SASL"
}

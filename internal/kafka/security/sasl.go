package security

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kperf/kperf/internal/units"
)

var mechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM", "GSSAPI"}

// loadSASL fills in all that concerns the login. It lists the unused options even if it finds a mistake,
// because a misspelt option is a likely cause.
func (c *Credentials) loadSASL(p Properties) error {
	property, name := p.first("sasl.mechanism", "sasl.mechanisms")
	name, err := units.Choice(cmp.Or(name, "GSSAPI"), mechanisms...)
	if err != nil {
		return &Error{property, err}
	}

	l, err := loadLogin(p)
	if err != nil {
		return err
	}

	passwordModule := strings.Contains(l.module, "Plain") || strings.Contains(l.module, "Scram")
	if name == "GSSAPI" && (passwordModule || p["sasl.username"] != "") {
		return errorIn(property, "it is GSSAPI, Java's default, but the credentials are for PLAIN or SCRAM; set it")
	}

	c.SASL, err = l.mechanism(name)
	for _, option := range slices.Sorted(maps.Keys(l.options)) {
		if slices.Contains(l.unshowable, option) {
			option = "after a secret that has no quotes"
		}
		c.Unused = append(c.Unused, option)
	}
	c.secrets = l.secrets

	foreign := l.foreignClasses()
	if err != nil && len(foreign) > 0 {
		return errorIn(foreign[0].Property, "kperf cannot run %s, and cannot log in without it (%v)",
			foreign[0].Name, err)
	}
	if err != nil {
		return err
	}

	c.NotRun = foreign
	c.Idle = l.idleProperties()
	return nil
}

func (l *login) mechanism(name string) (sasl.Mechanism, error) {
	switch {
	case name == "AWS_MSK_IAM":
		return l.awsIAM()
	case name == "OAUTHBEARER" && l.names("IAMOAuthBearerLoginCallbackHandler"):
		return l.awsBearer()
	case name == "OAUTHBEARER":
		return l.bearer()
	case name == "GSSAPI":
		return l.kerberos()
	}
	return l.password(name)
}

// password is PLAIN or SCRAM.
func (l *login) password(name string) (sasl.Mechanism, error) {
	user := l.takeSecret("username", "sasl.username").text
	password := l.takeSecret("password", "sasl.password").text
	isToken := name != "PLAIN" && strings.EqualFold(l.take("tokenauth").text, "true")
	if user == "" || password == "" {
		return nil, errorIn(jaasProperty,
			"%s needs a username and a password, here or in sasl.username and sasl.password", name)
	}

	if name == "PLAIN" {
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	}

	auth := scram.Auth{User: user, Pass: password, IsToken: isToken}
	if name == "SCRAM-SHA-256" {
		return auth.AsSha256Mechanism(), nil
	}
	return auth.AsSha512Mechanism(), nil
}

package security

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/units"
)

const jaasProperty = "sasl.jaas.config"

var mechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM", "GSSAPI"}

// jaasOptions are the options of a login module. Reading one removes it, so the rest can be reported.
type jaasOptions map[string]string

func (o jaasOptions) take(name string) string {
	defer delete(o, name)
	return o[name]
}

func loadSASL(p Properties) (mechanism sasl.Mechanism, unused []string, err error) {
	property, name := p.first("sasl.mechanism", "sasl.mechanisms")
	name, err = units.Choice(cmp.Or(name, "GSSAPI"), mechanisms...)
	if err != nil {
		return nil, nil, &Error{property, err}
	}

	login, err := loadLogin(p)
	if err != nil {
		return nil, nil, err
	}
	options := jaasOptions(login.Options)

	_, handler := p.first("sasl.login.callback.handler.class", "sasl.client.callback.handler.class")
	switch {
	case name == "AWS_MSK_IAM":
		mechanism, err = awsIAM(options)
	case name == "OAUTHBEARER" && strings.HasSuffix(handler, "IAMOAuthBearerLoginCallbackHandler"):
		mechanism, err = awsBearer(options)
	case name == "OAUTHBEARER":
		mechanism, err = clientCredentials(p, options)
	case name == "GSSAPI":
		passwordModule := strings.Contains(login.Module, "Plain") || strings.Contains(login.Module, "Scram")
		if passwordModule || p["sasl.username"] != "" {
			return nil, nil, errorIn(property,
				"it is GSSAPI, Java's default, but the credentials are for PLAIN or SCRAM; set it")
		}
		mechanism, err = kerberosLogin(p, options)
	default:
		mechanism, err = passwordLogin(name, p, options)
	}

	return mechanism, slices.Sorted(maps.Keys(options)), err
}

// loadLogin reads sasl.jaas.config, or else the JAAS file that Apache's scripts would have used.
func loadLogin(p Properties) (properties.Login, error) {
	if text := p[jaasProperty]; text != "" {
		login, err := properties.ParseLogin(text)
		if err != nil {
			return login, &Error{jaasProperty, err}
		}
		return login, nil
	}

	path := javaOption("java.security.auth.login.config")
	if path == "" {
		return properties.Login{}, nil
	}

	text, err := files.ReadText(path)
	if err != nil {
		return properties.Login{}, &Error{"KAFKA_OPTS", err}
	}
	login, err := properties.ParseLoginFile(text)
	if err != nil {
		return login, &Error{"KAFKA_OPTS", fmt.Errorf("%s: %w", path, err)}
	}
	return login, nil
}

// javaOption returns the path that -Dname=path gives in KAFKA_OPTS.
func javaOption(name string) string {
	option := regexp.MustCompile(`-D` + regexp.QuoteMeta(name) + `==?(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)
	if found := option.FindStringSubmatch(os.Getenv("KAFKA_OPTS")); found != nil {
		return strings.TrimPrefix(cmp.Or(found[1:]...), "file:")
	}
	return ""
}

func passwordLogin(name string, p Properties, options jaasOptions) (sasl.Mechanism, error) {
	user := cmp.Or(options.take("username"), p["sasl.username"])
	password := cmp.Or(options.take("password"), p["sasl.password"])
	if user == "" || password == "" {
		return nil, errorIn(jaasProperty,
			"%s needs a username and a password, here or in sasl.username and sasl.password", name)
	}

	if name == "PLAIN" {
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	}

	auth := scram.Auth{User: user, Pass: password, IsToken: options.take("tokenauth") == "true"}
	if name == "SCRAM-SHA-256" {
		return auth.AsSha256Mechanism(), nil
	}
	return auth.AsSha512Mechanism(), nil
}

package security

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"
)

const unsecuredPrefix = "unsecuredLogin"

// unsecured describes the unsigned token that Kafka and librdkafka make for development.
type unsecured struct {
	payload    claims
	life       time.Duration
	extensions map[string]string
}

func (l *login) hasUnsecuredOptions() bool {
	for name := range l.options {
		if strings.HasPrefix(name, unsecuredPrefix) {
			return true
		}
	}
	return false
}

// unsecuredToken makes unsigned tokens, from librdkafka's settings or Kafka's, and adds their extensions.
func (l *login) unsecuredToken(librdkafkas bool, extensions map[string]string) (tokenSource, error) {
	var described unsecured
	var err error
	if librdkafkas {
		described, err = parseUnsecured(l.take("sasl.oauthbearer.config"))
	} else {
		described, err = l.takeUnsecured()
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(extensions, described.extensions)

	return func(context.Context) (token, error) {
		payload := maps.Clone(described.payload)
		payload.setLife(time.Now(), described.life)

		text := unsignedJWT(claims{"alg": claim("none")}, payload) + "."
		return token{text: text, life: described.life}, nil
	}, nil
}

// takeUnsecured reads Kafka's JAAS options.
func (l *login) takeUnsecured() (unsecured, error) {
	described := unsecured{payload: claims{}, extensions: l.takeAll(unsecuredPrefix + "Extension_")}
	lifetime := l.take(unsecuredPrefix + "LifetimeSeconds")
	principal := cmp.Or(l.take(unsecuredPrefix+"PrincipalClaimName").text, "sub")
	l.take(unsecuredPrefix + "ScopeClaimName") // It changes nothing in the token.

	for name, text := range l.takeAll(unsecuredPrefix + "StringClaim_") {
		described.payload[name] = claim(text)
	}

	for name, text := range l.takeAll(unsecuredPrefix + "ListClaim_") {
		items := []string{}
		if len(text) > 1 { // The first character is the separator.
			items = strings.Split(text[1:], text[:1])
		}
		described.payload[name] = claim(items)
	}

	for name, text := range l.takeAll(unsecuredPrefix + "NumberClaim_") {
		var number json.Number
		if json.Unmarshal([]byte(text), &number) != nil {
			return described, errorIn(jaasProperty, "%sNumberClaim_%s: it is not a number", unsecuredPrefix, name)
		}
		described.payload[name] = claim(number)
	}

	if described.payload[principal] == nil {
		return described, errorIn(jaasProperty, "an unsecured token needs its user in %sStringClaim_%s",
			unsecuredPrefix, principal)
	}

	var err error
	described.life, err = lifetime.seconds(time.Hour)
	return described, err
}

// parseUnsecured reads librdkafka's form, which is name=value pairs with spaces between them.
func parseUnsecured(config setting) (unsecured, error) {
	described := unsecured{payload: claims{}, extensions: map[string]string{}}
	values := map[string]string{}
	for pair := range strings.FieldsSeq(config.text) {
		name, value, _ := strings.Cut(pair, "=")
		extension, isExtension := strings.CutPrefix(name, "extension_")

		switch {
		case isExtension:
			described.extensions[extension] = value
		case name == "principal", name == "principalClaimName", name == "scope", name == "scopeClaimName",
			name == "lifeSeconds":
			values[name] = value
		default:
			return described, config.mistake("it takes only principal, principalClaimName, scope, " +
				"scopeClaimName, lifeSeconds and extension_NAME")
		}
	}

	if values["principal"] == "" {
		return described, config.mistake("an unsecured token needs principal=NAME here")
	}
	described.payload[cmp.Or(values["principalClaimName"], "sub")] = claim(values["principal"])
	if scope := values["scope"]; scope != "" {
		described.payload[cmp.Or(values["scopeClaimName"], "scope")] = claim(strings.Split(scope, ","))
	}

	var err error
	described.life, err = setting{name: config.name, text: values["lifeSeconds"]}.seconds(time.Hour)
	return described, err
}

package security

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

const (
	clientCredentialsGrant = "client_credentials"
	jwtBearerGrant         = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtClientAssertion     = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

// grant is what a client can offer a token server in exchange for a token.
type grant struct {
	kind            setting
	scope, audience string

	clientID, clientSecret string
	assertion              assertion

	// Only Strimzi's client has these.
	refreshToken     rotating
	user, password   setting
	clientAssertion  rotating
	assertionType    string
	credentialsGrant string
}

// takeGrant reads the grant. A property wins over Apache's JAAS option, which wins over Strimzi's.
func (l *login) takeGrant() grant {
	g := grant{
		kind:     l.take("sasl.oauthbearer.grant.type"),
		scope:    l.take("sasl.oauthbearer.scope", "scope", "oauth.scope").text,
		audience: l.take("oauth.audience").text,

		clientID: l.takeSecret("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id",
			"clientId", "oauth.client.id").text,
		clientSecret: l.takeSecret("sasl.oauthbearer.client.credentials.client.secret",
			"sasl.oauthbearer.client.secret", "clientSecret", "oauth.client.secret").text,
		assertion: l.takeAssertion(),

		refreshToken:     rotating{l.take("oauth.refresh.token"), l.take("oauth.refresh.token.location")},
		user:             l.takeSecret("oauth.password.grant.username"),
		password:         l.takeSecret("oauth.password.grant.password"),
		clientAssertion:  rotating{l.take("oauth.client.assertion"), l.take("oauth.client.assertion.location")},
		assertionType:    l.take("oauth.client.assertion.type").text,
		credentialsGrant: l.take("oauth.client.credentials.grant.type").text,
	}

	if l.names("JwtBearerJwtRetriever") {
		g.kind.text = jwtBearerGrant
	}
	return g
}

// request makes the request for one token. It reads the files again, and signs a new assertion.
func (g grant) request() (tokenRequest, error) {
	kind, err := units.Choice(cmp.Or(g.kind.text, clientCredentialsGrant), clientCredentialsGrant, jwtBearerGrant)
	if err != nil {
		return tokenRequest{}, g.kind.mistake("%w", err)
	}

	r := tokenRequest{form: url.Values{}}
	r.set("scope", strings.Join(strings.Fields(g.scope), " "))
	r.set("audience", g.audience)

	switch {
	case kind == jwtBearerGrant:
		r.set("grant_type", jwtBearerGrant)
		return r, r.setRead("assertion", g.assertion.read)

	case g.refreshToken.given():
		r.set("grant_type", "refresh_token")
		err = r.setRead("refresh_token", g.refreshToken.read)

	case g.user.given() && !g.password.given():
		err = g.user.mistake("it needs %s", g.password.name)

	case g.user.given():
		r.set("grant_type", "password")
		r.set("username", g.user.text)
		r.set("password", g.password.text)

	case g.assertion.given() || g.clientAssertion.given() || g.clientID != "" && g.clientSecret != "":
		r.set("grant_type", cmp.Or(g.credentialsGrant, clientCredentialsGrant))

	default:
		err = errorIn(jaasProperty, "OAUTHBEARER needs clientId and clientSecret, here or in "+
			"sasl.oauthbearer.client.credentials.*, or an assertion in %s*", assertionPrefix)
	}
	if err != nil {
		return r, err
	}

	err = g.identify(&r)
	return r, err
}

// identify says who the client is. Kafka's assertion wins over a secret, and a secret over Strimzi's.
func (g grant) identify(r *tokenRequest) error {
	if g.clientSecret != "" && !g.assertion.given() {
		r.clientID, r.clientSecret = g.clientID, g.clientSecret
		return nil
	}

	r.set("client_id", g.clientID)
	read := g.assertion.read
	switch {
	case g.assertion.given():
	case g.clientAssertion.given():
		read = g.clientAssertion.read
	default:
		return nil // A public client has only its id.
	}

	r.set("client_assertion_type", cmp.Or(g.assertionType, jwtClientAssertion))
	return r.setRead("client_assertion", read)
}

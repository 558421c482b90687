package security

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// secret is every password here, so that one search finds any leak.
const secret = "hunter2-s3cret"

const bearerModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}

	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return filepath.ToSlash(path)
}

// loginWith returns the properties of an OAUTHBEARER login, with some JAAS options and some lines of name=value.
func loginWith(options string, lines ...string) Properties {
	p := Properties{
		"security.protocol": "SASL_PLAINTEXT",
		"sasl.mechanism":    "OAUTHBEARER",
		jaasProperty:        bearerModule + options + ";",
	}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		p[name] = value
	}
	return p
}

// greeting is the first message of an OAUTHBEARER login.
type greeting struct {
	token      string
	extensions []string
}

func greet(t *testing.T, c Credentials, address string) (greeting, error) {
	t.Helper()
	_, message, err := c.SASL.Authenticate(t.Context(), cmp.Or(address, "127.0.0.1:9092"))
	if err != nil {
		return greeting{}, err
	}

	fields := strings.Split(strings.TrimRight(string(message), "\x01"), "\x01")
	return greeting{token: strings.TrimPrefix(fields[1], "auth=Bearer "), extensions: fields[2:]}, nil
}

// mustLoad loads a login that has no mistake and no unused option.
func mustLoad(t *testing.T, p Properties) Credentials {
	t.Helper()
	c, err := Load(p)
	must(t, err)
	if len(c.Unused)+len(c.Idle)+len(c.NotRun) > 0 {
		t.Errorf("got the unused options %v, properties %v and classes %v, want none", c.Unused, c.Idle, c.NotRun)
	}
	return c
}

func mustGreet(t *testing.T, p Properties) greeting {
	t.Helper()
	sent, err := greet(t, mustLoad(t, p), "")
	must(t, err)
	return sent
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
	if strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Errorf("got error %v, want one without the secret", err)
	}
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestAMistakeInALoginNamesItsProperty(t *testing.T) {
	t.Parallel()
	const (
		server  = tokenEndpoint + "=http://127.0.0.1:1"
		client  = `clientId=app clientSecret="` + secret + `"`
		handler = "sasl.login.callback.handler.class"
		bearer  = "sasl.oauthbearer.grant.type=" + jwtBearerGrant
	)
	key := assertionPrefix + "private.key.pem=" + privatePEM(t, newECKey(t), "")
	locked := assertionPrefix + "private.key.pem=" + privatePEM(t, newECKey(t), "right")
	es256 := assertionPrefix + "algorithm=ES256"
	absent := filepath.ToSlash(filepath.Join(t.TempDir(), "absent"))

	for _, c := range []struct {
		properties     Properties
		property, want string
	}{
		{loginWith(client), tokenEndpoint, "address of a token server"},
		{loginWith(client, tokenEndpoint+"=login.example:443/"+secret), tokenEndpoint, "http or https"},
		{loginWith(client, tokenEndpoint+"=ftp://localhost"), tokenEndpoint, "http or https"},
		{loginWith("", tokenEndpoint+"=file:"+absent), tokenEndpoint, "absent"},
		{loginWith("", tokenEndpoint+"=file:"+writeFile(t, "token", "\n")), tokenEndpoint, "is empty"},
		{loginWith("clientId=app", server), jaasProperty, "clientSecret"},
		{loginWith(`oauth.refresh.token.location="`+absent+`"`, server), jaasProperty, "oauth.refresh.token.location"},
		{loginWith("oauth.password.grant.username=me", server), jaasProperty, "oauth.password.grant.password"},
		{loginWith(client+" oauth.max.token.expiry.seconds=soon", server), jaasProperty, "expiry.seconds"},
		{loginWith(client+` ssl.truststore.location="`+absent+`"`, server), jaasProperty, "for the token server"},
		{loginWith(client, server, "https.ca.location="+absent), "https.ca.location", "absent"},
		{loginWith(client, server, "sasl.oauthbearer.extensions="+secret), "sasl.oauthbearer.extensions", "name=value"},
		{loginWith(client, server, "sasl.oauthbearer.method=odic"), "sasl.oauthbearer.method", "oidc"},
		{loginWith(client, server, "sasl.oauthbearer.grant.type=implicit"), "sasl.oauthbearer.grant.type", "implicit"},
		{loginWith("", "enable.sasl.oauthbearer.unsecure.jwt=false"), tokenEndpoint, "address of a token server"},

		{loginWith("", server, bearer), assertionPrefix + "private.key.file", "needs a private key"},
		{loginWith("", server, bearer, key), assertionPrefix + "algorithm", "RSA key"},
		{loginWith("", server, bearer, key, assertionPrefix+"algorithm=HS256"), assertionPrefix + "algorithm", "ES256"},
		{
			loginWith("", server, bearer, locked, assertionPrefix+"private.key.passphrase="+secret),
			assertionPrefix + "private.key.pem", "passphrase",
		},
		{
			loginWith("", server, bearer, key, es256, assertionPrefix+"claim.exp.seconds=5m"),
			assertionPrefix + "claim.exp.seconds", "whole number",
		},
		{
			loginWith("", server, bearer, key, es256, assertionPrefix+"template.file="+writeFile(t, "t.json", secret)),
			assertionPrefix + "template.file", "not JSON",
		},

		{loginWith("unsecuredLoginLifetimeSeconds=5"), jaasProperty, "unsecuredLoginStringClaim_sub"},
		{loginWith("unsecuredLoginNumberClaim_n=x"), jaasProperty, "not a number"},
		{
			loginWith("", "enable.sasl.oauthbearer.unsecure.jwt=true", "sasl.oauthbearer.config="+secret),
			"sasl.oauthbearer.config", "takes only principal",
		},

		// These select a login that kperf lacks.
		{loginWith("", handler+"=com.acme.VaultHandler"), handler, "cannot run com.acme.VaultHandler"},
		{
			loginWith("", server, "sasl.oauthbearer.jwt.retriever.class=com.acme.Retriever"),
			"sasl.oauthbearer.jwt.retriever.class", "cannot run com.acme.Retriever",
		},
		{
			loginWith("", "sasl.mechanism=PLAIN", jaasProperty+"=com.acme.VaultLoginModule required;"),
			jaasProperty, "cannot run com.acme.VaultLoginModule",
		},
		{
			loginWith("", "sasl.oauthbearer.metadata.authentication.type=azure_imds"),
			"sasl.oauthbearer.metadata.authentication.type", "no azure_imds login",
		},
	} {
		_, err := Load(c.properties)
		wantError(t, err, c.want)

		mistake, ok := errors.AsType[*Error](err)
		if !ok || mistake.Property != c.property {
			t.Errorf("got error %v, want one in %s", err, c.property)
		}
	}
}

func TestOnlyUnreadOptionsAreUnusedAfterAMistake(t *testing.T) {
	t.Parallel()
	const options = "clientId=app clientSecert=x oauth.audience=a extension_pool=p ssl.truststore.type=PEM"

	for name, p := range map[string]Properties{
		"no address":        loginWith(options),
		"no secret":         loginWith(options, tokenEndpoint+"=http://127.0.0.1:1"),
		"a bad trust store": loginWith(options, "security.protocol=SASL_SSL", "ssl.ca.pem=garbage"),
	} {
		c, err := Load(p)
		if err == nil {
			t.Errorf("%s: got no error, want one", name)
		}
		if want := []string{"clientSecert"}; !slices.Equal(c.Unused, want) {
			t.Errorf("%s: got the unused options %v, want %v", name, c.Unused, want)
		}
	}
}

func TestAPropertyForAnotherLoginIsListed(t *testing.T) {
	t.Parallel()
	for want, p := range map[string]Properties{
		"[sasl.oauthbearer.config]": loginWith("oauth.access.token=t", "sasl.oauthbearer.config=principal=me"),
		"[https.ca.location sasl.oauthbearer.scope]": loginWith("username=me password=x",
			"sasl.mechanism=PLAIN", "sasl.oauthbearer.scope=all", "https.ca.location=ca.pem"),
	} {
		c, err := Load(p)
		must(t, err)
		wantText(t, "the idle properties", fmt.Sprint(c.Idle), want)
	}
}

func TestAUsersClassIsPassedOverIfTheLoginIsComplete(t *testing.T) {
	t.Parallel()
	const handler = "sasl.login.callback.handler.class"

	for class, want := range map[string][]Class{
		"com.acme.Handler": {{Property: handler, Name: "com.acme.Handler"}},
		"kafkashaded.org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler": nil,
	} {
		c, err := Load(loginWith("clientId=app clientSecret=x", tokenEndpoint+"=http://127.0.0.1:1", handler+"="+class))
		must(t, err)
		if !slices.Equal(c.NotRun, want) {
			t.Errorf("got the classes %v not run, want %v", c.NotRun, want)
		}
	}
}

func TestProbeAsksForTheSystemsAuthorities(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, Properties{"security.protocol": "ssl", "ssl.ca.location": "probe"})
	if got := c.TLS.For("broker").RootCAs; got != nil {
		t.Errorf("got the authorities %v, want none but the system's", got)
	}
}

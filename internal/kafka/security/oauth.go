package security

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"github.com/kperf/kperf/internal/units"
)

const tokenEndpoint = "sasl.oauthbearer.token.endpoint.url"

// bearer is OAUTHBEARER, with a token from wherever the settings say.
func (l *login) bearer() (sasl.Mechanism, error) {
	extensions := l.takeAll("extension_")
	maps.Copy(extensions, l.takeAll("oauth.sasl.extension."))
	longestLife := l.take("oauth.max.token.expiry.seconds")

	fetch, err := l.tokenSource(extensions)
	if err != nil {
		return nil, err
	}

	err = addExtensions(extensions, l.take("sasl.oauthbearer.extensions"))
	if err != nil {
		return nil, err
	}

	cache := &tokenCache{fetch: fetch, now: time.Now}
	cache.longestLife, err = longestLife.seconds(0)
	if err != nil {
		return nil, err
	}

	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := cache.get(ctx)
		if err != nil {
			return oauth.Auth{}, &LoginError{err}
		}

		l.secrets.addToken(token)
		return oauth.Auth{Token: token, Extensions: extensions}, nil
	}), nil
}

// tokenSource chooses where tokens come from. A source with extensions of its own adds them.
func (l *login) tokenSource(extensions map[string]string) (tokenSource, error) {
	// Google's handler gives way to an address, such as that of Google's own local token server.
	if l.names("GcpLoginCallbackHandler") && l.properties[tokenEndpoint] == "" {
		return l.googleToken, nil
	}

	server := l.takeTokenServer()
	grant := l.takeGrant()
	ready := rotating{inline: l.takeSecret("oauth.access.token"), file: l.take("oauth.access.token.location")}
	if path, isFile := filePath(server.address.text); isFile && !ready.given() {
		ready.file = setting{name: server.address.name, text: path}
	}

	if err := l.checkMethod(); err != nil {
		return nil, err
	}

	librdkafkas, err := l.take("enable.sasl.oauthbearer.unsecure.jwt").on(false)
	if err != nil {
		return nil, err
	}
	wantsUnsecured := !server.address.given() && (librdkafkas || l.hasUnsecuredOptions())

	switch {
	case ready.given():
		return readyToken(ready)
	case l.names("FileJwtRetriever"):
		return nil, server.address.mistake("FileJwtRetriever needs the file: address of a token here")
	case l.names("OAuthBearerUnsecuredLoginCallbackHandler"), wantsUnsecured:
		return l.unsecuredToken(librdkafkas, extensions)
	}
	return server.source(grant)
}

// checkMethod checks librdkafka's choice of where tokens come from.
func (l *login) checkMethod() error {
	if method := l.take("sasl.oauthbearer.method"); method.given() {
		if _, err := units.Choice(method.text, "default", "oidc"); err != nil {
			return method.mistake("%w", err)
		}
	}

	metadata := l.take("sasl.oauthbearer.metadata.authentication.type")
	if metadata.given() && !strings.EqualFold(metadata.text, "none") {
		return metadata.mistake("kperf has no %s login; save a token in a file, and set %s to its file: address",
			metadata.text, tokenEndpoint)
	}
	return nil
}

// readyToken is a token that someone else fetched. Its life is unknown, so each login reads it again.
func readyToken(ready rotating) (tokenSource, error) {
	if _, err := ready.read(); err != nil {
		return nil, err
	}

	return func(context.Context) (token, error) {
		text, err := ready.read()
		return token{text: text}, err
	}, nil
}

// addExtensions adds librdkafka's list of SASL extensions to the others.
func addExtensions(extensions map[string]string, list setting) error {
	for pair := range strings.FieldsFuncSeq(list.text, func(r rune) bool { return r == ',' }) {
		name, value, isPair := strings.Cut(strings.TrimSpace(pair), "=")
		if !isPair || name == "" {
			return list.mistake("expected a list of the form name=value,name=value")
		}
		extensions[name] = value
	}
	return nil
}

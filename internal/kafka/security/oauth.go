package security

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const tokenEndpoint = "sasl.oauthbearer.token.endpoint.url"

// clientCredentials is OAUTHBEARER with a token from OAuth's client credentials grant.
func clientCredentials(p Properties, options jaasOptions) (sasl.Mechanism, error) {
	grant, err := readGrant(p, options)
	if err != nil {
		return nil, err
	}

	extensions := map[string]string{}
	serverTrust := Properties{}
	for name := range options {
		if extension, ok := strings.CutPrefix(name, "extension_"); ok {
			extensions[extension] = options.take(name)
		} else if strings.HasPrefix(name, "ssl.") { // As in Java, these are for the token server.
			serverTrust[name] = options.take(name)
		}
	}

	trust, err := loadTLS(serverTrust)
	if err != nil {
		return nil, &Error{jaasProperty, err}
	}
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   trust,
		DisableKeepAlives: true,
	}
	source := &tokenSource{
		config: grant,
		client: &http.Client{Transport: transport, Timeout: 6 * time.Second},
	}

	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := source.token(ctx)
		return oauth.Auth{Token: token, Extensions: extensions}, err
	}), nil
}

// readGrant finds out where to ask for a token, and as whom. A property wins over Apache's JAAS option,
// which wins over Strimzi's.
func readGrant(p Properties, options jaasOptions) (clientcredentials.Config, error) {
	pick := func(option, strimzi string, names ...string) string {
		_, value := p.first(names...)
		return cmp.Or(value, options.take(option), options.take(strimzi))
	}
	grant := clientcredentials.Config{
		TokenURL: pick("tokenEndpointUrl", "oauth.token.endpoint.uri", tokenEndpoint),
		ClientID: pick("clientId", "oauth.client.id",
			"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"),
		ClientSecret: pick("clientSecret", "oauth.client.secret",
			"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"),
		Scopes: strings.Fields(pick("scope", "oauth.scope", "sasl.oauthbearer.scope")),
	}

	address, err := url.Parse(grant.TokenURL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return grant, errorIn(tokenEndpoint,
			"OAUTHBEARER needs the http or https address of a token server here")
	}
	if grant.ClientID == "" || grant.ClientSecret == "" {
		return grant, errorIn(jaasProperty,
			"OAUTHBEARER needs clientId and clientSecret, here or in sasl.oauthbearer.client.credentials.*")
	}
	return grant, nil
}

// tokenSource shares one token among all connections.
type tokenSource struct {
	config clientcredentials.Config
	client *http.Client

	mu        sync.Mutex
	current   string
	refreshAt time.Time
}

// token fetches anew after half of a token's life, so a broker's call to re-authenticate always gets
// a fresh one.
func (s *tokenSource) token(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if time.Now().Before(s.refreshAt) {
		return s.current, nil
	}

	token, err := s.config.Token(context.WithValue(ctx, oauth2.HTTPClient, s.client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The body is left out: some servers repeat the request in it.
		status := refusal.Response.StatusCode
		err = fmt.Errorf("the token server answered HTTP %d; check the client id, secret and scope", status)
		return "", &LoginError{err}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The address is left out, because it may hold a secret.
	}
	if err != nil {
		return "", &LoginError{fmt.Errorf("no token from %s: %w", tokenEndpoint, err)}
	}

	// With no stated expiry the half-life is negative, and every connection fetches its own token.
	s.current = token.AccessToken
	s.refreshAt = time.Now().Add(time.Until(token.Expiry) / 2)
	return s.current, nil
}

// LoginError means that credentials could not be had, before any broker was asked.
type LoginError struct{ Err error }

func (e *LoginError) Error() string { return e.Err.Error() }

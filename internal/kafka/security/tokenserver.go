package security

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/files"
)

// tokenTimeout is shorter than a step of connecting, so that a silent token server is named as the cause.
const tokenTimeout = 6 * time.Second

// tokenServer is an OAuth token endpoint.
type tokenServer struct {
	address      setting
	encodeHeader setting
	trust        Properties
	secrets      *secrets

	url    string
	client *http.Client
	places []secretPlace // These are tried in order, until one has worked.
}

// takeTokenServer reads where the server is, and how to trust it. As in Java, the ssl.* options of the login
// module are for the token server, and the ssl.* properties are not.
func (l *login) takeTokenServer() *tokenServer {
	trust := Properties{
		"ssl.ca.location": l.take("https.ca.location").text,
		"ssl.ca.pem":      l.take("https.ca.pem").text,
	}
	for _, part := range []string{"location", "password", "certificates", "type"} {
		trust["ssl.truststore."+part] = l.take("oauth.ssl.truststore." + part).text
	}
	for _, prefix := range []string{"oauth.ssl.", "ssl."} {
		for name, text := range l.takeAll(prefix) {
			trust["ssl."+name] = text
		}
	}

	return &tokenServer{
		address:      l.take(tokenEndpoint, "tokenEndpointUrl", "oauth.token.endpoint.uri"),
		encodeHeader: l.take("sasl.oauthbearer.header.urlencode"),
		trust:        trust,
		secrets:      l.secrets,
	}
}

// source checks the settings, and returns a function that trades the grant for a token.
func (s *tokenServer) source(g grant) (tokenSource, error) {
	address, ok := webAddress(s.address.text)
	if !ok {
		return nil, s.address.mistake("OAUTHBEARER needs the http or https address of a token server here, " +
			"or the file: address of a token")
	}
	s.url = address.String()
	s.secrets.addGiven(address.RawQuery)
	s.secrets.addGiven(address.User.String())

	if _, err := g.request(); err != nil {
		return nil, err
	}

	encoded, err := s.encodeHeader.on(false)
	if err != nil {
		return nil, err
	}
	s.places = []secretPlace{inHeader, inEncodedHeader, inForm}
	if encoded {
		s.places = []secretPlace{inEncodedHeader, inForm}
	}

	trust, err := loadTLS(s.trust)
	if err != nil {
		return nil, s.trustMistake(err)
	}
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   trust.checking(address.Hostname()),
		DisableKeepAlives: true,
	}
	s.client = &http.Client{Transport: transport, Timeout: tokenTimeout}

	return func(ctx context.Context) (token, error) {
		request, err := g.request()
		if err != nil {
			return token{}, err
		}
		return s.fetch(ctx, request)
	}, nil
}

// trustMistake puts a mistake in the server's trust under the property that the user wrote.
func (s *tokenServer) trustMistake(err error) error {
	if mistake, ok := errors.AsType[*Error](err); ok && strings.HasPrefix(mistake.Property, "ssl.ca.") {
		return &Error{"https" + strings.TrimPrefix(mistake.Property, "ssl"), mistake.Err}
	}
	return errorIn(jaasProperty, "for the token server, %v", err)
}

// fetch asks for a token. If the server refuses the client's secret in one place, it tries the next.
// If it refuses all, the first refusal is reported.
func (s *tokenServer) fetch(ctx context.Context, request tokenRequest) (token, error) {
	for _, field := range []string{"assertion", "client_assertion", "refresh_token"} {
		s.secrets.addToken(request.form.Get(field))
	}

	var refusal error
	var tried []string
	for _, place := range s.places {
		form, header := request.with(place)
		if slices.Contains(tried, header+form) {
			continue
		}
		tried = append(tried, header+form)

		status, body, err := s.post(ctx, form, header)
		if err != nil {
			return token{}, err
		}

		answer := parseAnswer(body)
		if fetched := answer.token(); status/100 == 2 && fetched.text != "" {
			s.places = []secretPlace{place}
			return fetched, nil
		}
		refusal = cmp.Or(refusal, answer.refusal(status, s.secrets))
	}
	return token{}, refusal
}

func (s *tokenServer) post(ctx context.Context, form, header string) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, strings.NewReader(form))
	if err != nil {
		return 0, nil, s.unreachable(err)
	}

	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	if header != "" {
		s.secrets.addToken(header)
		request.Header.Set("Authorization", "Basic "+header)
	}

	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, s.unreachable(err)
	}
	defer response.Body.Close()

	body, err = io.ReadAll(io.LimitReader(response.Body, files.MaxConfigBytes))
	if err != nil {
		return 0, nil, s.unreachable(err)
	}
	return response.StatusCode, body, nil
}

func (s *tokenServer) unreachable(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The address is left out, because it may hold a secret.
	}

	advice := ""
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		advice = "; the token server's authority goes in the JAAS option ssl.truststore.location"
	}
	return fmt.Errorf("no token from %s: %s%s", s.address.name, s.secrets.redact(err.Error()), advice)
}

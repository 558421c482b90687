package security

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// RegistryPrefix begins the names of a schema registry's TLS properties, and may begin those of its login.
const RegistryPrefix = "schema.registry."

// RegistryURL is the property that lists a schema registry's addresses.
const RegistryURL = RegistryPrefix + "url"

// Registry is how to reach a schema registry. As an [http.RoundTripper], it secures each request and adds the login.
type Registry struct {
	URLs []string // These hold no login.

	routes  map[string]registryRoute // by host and port
	secrets *secrets
}

type registryRoute struct {
	transport     *http.Transport
	authorization string
}

// LoadRegistry reads a registry's properties. Kafka's are for SASL_INHERIT. It makes no connection.
func LoadRegistry(p, kafka Properties) (*Registry, error) {
	trust, err := registryTrust(p)
	if err != nil {
		return nil, err
	}

	r := &Registry{routes: map[string]registryRoute{}, secrets: &secrets{}}
	for _, text := range splitURLs(p[RegistryURL]) {
		bare, login := cutLogin(text)
		address, ok := webAddress(bare)
		if !ok || address.User != nil || strings.ContainsAny(bare, "?#") {
			return nil, errorIn(RegistryURL, "it needs addresses such as https://HOST:PORT, separated by commas")
		}

		authorization, err := r.authorization(p, kafka, login)
		if err != nil {
			return nil, err
		}

		transport := &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			TLSClientConfig:   trust.checking(address.Hostname()),
			DisableKeepAlives: true,
		}
		r.URLs = append(r.URLs, address.String())
		r.routes[address.Host] = registryRoute{transport, authorization}
	}
	return r, nil
}

func registryTrust(p Properties) (*TLS, error) {
	own := Properties{}
	for name, text := range p {
		own[strings.TrimPrefix(name, RegistryPrefix)] = text
	}

	trust, err := loadTLS(own)
	if mistake, ok := errors.AsType[*Error](err); ok {
		return nil, &Error{RegistryPrefix + mistake.Property, mistake.Err}
	}
	return trust, err
}

var nextURL = regexp.MustCompile(`,\s*((?i:https?)://)`)

// splitURLs does not cut at a comma that may be a part of a password.
func splitURLs(list string) []string {
	list = strings.Trim(list, ", ")
	if !strings.Contains(list, "@") {
		return strings.Split(strings.ReplaceAll(list, " ", ""), ",")
	}
	return strings.Split(nextURL.ReplaceAllString(list, "\n$1"), "\n")
}

var scheme = regexp.MustCompile(`^(?i:https?)://`)

// cutLogin takes all before the last @ for the login, because people paste passwords that have a slash unescaped.
func cutLogin(address string) (bare, login string) {
	address = strings.TrimSpace(address)
	at := strings.LastIndex(address, "@")
	if at < 0 {
		return address, ""
	}

	start := scheme.FindString(address)
	return start + address[at+1:], address[len(start):at]
}

// HideLogins returns a list of addresses with a stand-in for each login, and for each query.
func HideLogins(list, standIn string) string {
	addresses := splitURLs(list)
	for i, address := range addresses {
		bare, login := cutLogin(address)
		if query := strings.IndexAny(bare, "?#"); query >= 0 {
			bare = bare[:query+1] + standIn
		}
		if login != "" {
			start := scheme.FindString(bare)
			bare = start + standIn + "@" + bare[len(start):]
		}
		addresses[i] = bare
	}
	return strings.Join(addresses, ",")
}

// authorization returns the header of that name for an address, or "".
func (r *Registry) authorization(p, kafka Properties, inURL string) (string, error) {
	login, err := basicLogin(p, kafka, inURL)
	if err != nil {
		return "", err
	}

	sourceProperty, source := p.ofRegistry("bearer.auth.credentials.source")
	tokenProperty, token := p.ofRegistry("bearer.auth.token")

	switch {
	case source != "" && !strings.EqualFold(source, "STATIC_TOKEN"):
		return "", errorIn(sourceProperty, "kperf knows only STATIC_TOKEN; fetch a token, and give it as bearer.auth.token")
	case token != "" && login != "":
		return "", errorIn(tokenProperty, "the registry has a user and a password too; give one login or the other")
	case strings.ContainsAny(token, " \t\r\n"):
		return "", errorIn(tokenProperty, "a token is one word")
	case token != "":
		r.secrets.addGiven(token)
		return "Bearer " + token, nil
	case login == "":
		return "", nil
	}

	encoded := base64.StdEncoding.EncodeToString([]byte(login))
	user, password, _ := strings.Cut(login, ":")
	for _, secret := range []string{user, password, encoded} {
		r.secrets.addGiven(secret)
	}
	return "Basic " + encoded, nil
}

// ofRegistry returns a property of the login, which may have the prefix.
func (p Properties) ofRegistry(name string) (property, value string) {
	return p.first(name, RegistryPrefix+name)
}

// basicLogin returns USER:PASSWORD, or "". With no source, it takes what there is, as the clients of other languages do.
func basicLogin(p, kafka Properties, inURL string) (string, error) {
	sourceProperty, source := p.ofRegistry("basic.auth.credentials.source")
	infoProperty, info := p.ofRegistry("basic.auth.user.info")
	source = strings.ToUpper(source)
	if source == "" && inURL == "" && info != "" {
		source = "USER_INFO"
	}

	switch source {
	case "", "URL":
		if unescaped, err := url.PathUnescape(inURL); err == nil {
			return unescaped, nil
		}
		return inURL, nil

	case "USER_INFO":
		if !strings.Contains(info, ":") {
			return "", errorIn(infoProperty, "USER_INFO needs USER:PASSWORD here")
		}
		return info, nil

	case "SASL_INHERIT":
		l, err := loadLogin(kafka)
		if err != nil {
			return "", err
		}

		user, password := l.take("username", "sasl.username"), l.take("password", "sasl.password")
		if !user.given() || !password.given() {
			return "", errorIn(sourceProperty, "SASL_INHERIT needs a username and a password in %s", jaasProperty)
		}
		return user.text + ":" + password.text, nil
	}
	return "", errorIn(sourceProperty, "it must be URL, USER_INFO or SASL_INHERIT")
}

// RoundTrip sends a request to one of the registry's addresses, and to no other.
func (r *Registry) RoundTrip(request *http.Request) (*http.Response, error) {
	const mostBytes = 10 << 20

	route, known := r.routes[request.URL.Host]
	if !known {
		return nil, errors.New("that is not an address of the schema registry")
	}

	if route.authorization != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", route.authorization)
	}

	response, err := route.transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, mostBytes)
	}
	return response, err
}

// Redact makes what the registry said fit to print: one short line that repeats no secret.
func (r *Registry) Redact(text string) string { return r.secrets.redact(text) }

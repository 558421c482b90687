package security

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

const granted = `{"access_token": "granted", "expires_in": 3600}`

// asked is a request as a token server saw it.
type asked struct {
	basic string // This is the decoded id:secret of the Authorization header.
	form  url.Values
}

func read(r *http.Request) asked {
	_ = r.ParseForm() // The tests compare what could be parsed.
	basic, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Basic "))
	return asked{basic: string(basic), form: r.PostForm}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveTokens starts a token server with one answer, and returns its address and the requests that it gets.
func serveTokens(t *testing.T, answer string) (string, <-chan asked) {
	requests := make(chan asked, 10)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- read(r)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, answer)
	}), requests
}

// part decodes one part of a JSON Web Token.
func part(t *testing.T, jwt string, i int) string {
	t.Helper()
	decoded, err := base64.RawURLEncoding.DecodeString(strings.Split(jwt, ".")[i])
	must(t, err)
	return string(decoded)
}

// timeless returns a token's payload without iat, and with exp and nbf counted from it.
func timeless(t *testing.T, jwt string) string {
	t.Helper()
	var payload claims
	var times struct{ Iat, Exp, Nbf int64 }
	must(t, json.Unmarshal([]byte(part(t, jwt, 1)), &payload))
	must(t, json.Unmarshal([]byte(part(t, jwt, 1)), &times))

	if age := time.Since(time.Unix(times.Iat, 0)); age.Abs() > time.Hour {
		t.Errorf("got a token issued %v ago, want one issued now", age)
	}
	delete(payload, "iat")
	payload["exp"] = claim(times.Exp - times.Iat)
	if times.Nbf != 0 {
		payload["nbf"] = claim(times.Nbf - times.Iat)
	}

	text, err := json.Marshal(payload)
	must(t, err)
	return string(text)
}

func TestEachGrantSendsItsForm(t *testing.T) {
	t.Parallel()
	const (
		kafka         = "sasl.oauthbearer.client.credentials."
		assertionType = "client_assertion_type=urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	)
	file := writeFile(t, "mounted", "from-file\n")

	for _, c := range []struct {
		name, options string
		lines         []string
		basic, form   string
	}{
		{
			name: "Kafka's options", options: `clientId=app clientSecret="a+b/c" scope="one two"`,
			basic: "app:a+b/c", form: "grant_type=client_credentials&scope=one two",
		},
		{
			name: "Kafka's properties win", options: "clientId=old clientSecret=old scope=old",
			lines: []string{kafka + "client.id=app", kafka + "client.secret=new", "sasl.oauthbearer.scope=new"},
			basic: "app:new", form: "grant_type=client_credentials&scope=new",
		},
		{
			name: "an encoded header", options: `clientId=app clientSecret="a+b/c"`,
			lines: []string{"sasl.oauthbearer.header.urlencode=true"},
			basic: "app:a%2Bb%2Fc", form: "grant_type=client_credentials",
		},
		{
			name: "Kafka's client assertion", options: "clientId=app clientSecret=unused",
			lines: []string{assertionPrefix + "file=" + file},
			form:  "client_assertion=from-file&" + assertionType + "&client_id=app&grant_type=client_credentials",
		},
		{
			name:  "a ready assertion as the grant",
			lines: []string{assertionPrefix + "file=" + file, "sasl.oauthbearer.grant.type=" + jwtBearerGrant},
			form:  "assertion=from-file&grant_type=" + jwtBearerGrant,
		},
		{
			name: "Strimzi's secret", options: "oauth.client.id=app oauth.client.secret=s oauth.audience=kafka oauth.scope=all",
			basic: "app:s", form: "audience=kafka&grant_type=client_credentials&scope=all",
		},
		{
			name: "Strimzi's own grant type", options: "oauth.client.id=app oauth.client.secret=s oauth.client.credentials.grant.type=own",
			basic: "app:s", form: "grant_type=own",
		},
		{
			name: "Strimzi's refresh token", options: "oauth.client.id=app oauth.refresh.token=r",
			form: "client_id=app&grant_type=refresh_token&refresh_token=r",
		},
		{
			name:    "Strimzi's refresh token in a file",
			options: `oauth.client.id=app oauth.client.secret=s oauth.refresh.token.location="` + file + `"`,
			basic:   "app:s", form: "grant_type=refresh_token&refresh_token=from-file",
		},
		{
			name:    "Strimzi's password",
			options: "oauth.client.id=app oauth.password.grant.username=me oauth.password.grant.password=p",
			form:    "client_id=app&grant_type=password&password=p&username=me",
		},
		{
			name: "Strimzi's assertion", options: `oauth.client.id=app oauth.client.assertion.location="` + file + `"`,
			form: "client_assertion=from-file&" + assertionType + "&client_id=app&grant_type=client_credentials",
		},
		{
			name: "Strimzi's type of assertion", options: "oauth.client.id=app oauth.client.assertion=a oauth.client.assertion.type=saml",
			form: "client_assertion=a&client_assertion_type=saml&client_id=app&grant_type=client_credentials",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			address, requests := serveTokens(t, granted)
			sent := mustGreet(t, loginWith(c.options, append(c.lines, tokenEndpoint+"="+address)...))
			wantText(t, "the token", sent.token, "granted")

			request := <-requests
			form, _ := url.QueryUnescape(request.form.Encode())
			wantText(t, "the form", form, c.form)
			wantText(t, "the Basic header", request.basic, c.basic)
		})
	}
}

func TestStrimzisHandlerReadsTheEnvironment(t *testing.T) {
	address, requests := serveTokens(t, granted)
	t.Setenv("OAUTH_TOKEN_ENDPOINT_URI", address)
	t.Setenv("OAUTH_CLIENT_SECRET", "from-environment")
	const options = "oauth.client.id=app oauth.client.secret=old"

	mustGreet(t, loginWith(options,
		"sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler"))
	wantText(t, "with the handler", (<-requests).basic, "app:from-environment")

	mustGreet(t, loginWith(options, tokenEndpoint+"="+address))
	wantText(t, "without it", (<-requests).basic, "app:old")
}

func TestTheSecretGoesWhereTheServerTakesIt(t *testing.T) {
	t.Parallel()
	for name, accepts := range map[string]func(asked) bool{
		"encoded in the header": func(a asked) bool { return a.basic == "app:a%2Bb" },
		"in the form":           func(a asked) bool { return a.basic == "" && a.form.Get("client_secret") == "a+b" },
	} {
		refusals := make(chan bool, 10)
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !accepts(read(r)) {
				refusals <- true
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			fmt.Fprint(w, `{"access_token": "granted"}`)
		})
		c := mustLoad(t, loginWith(`clientId=app clientSecret="a+b"`, tokenEndpoint+"="+address))

		_, err := greet(t, c, "")
		must(t, err)
		first := len(refusals)

		_, err = greet(t, c, "")
		must(t, err)
		if got := len(refusals) - first; got != 0 {
			t.Errorf("%s: got %d refusals of the second token, want 0", name, got)
		}
	}
}

func TestAnAnswerGivesItsTokenAndItsLife(t *testing.T) {
	t.Parallel()
	lasting := unsignedJWT(claims{}, claims{"exp": claim(int64(1) << 40)}) + "."

	for body, want := range map[string]token{
		`{"access_token": "a", "expires_in": 3599.25}`: {"a", 3599250 * time.Millisecond},
		`{"access_token": "a", "expires_in": "60"}`:    {"a", time.Minute},
		`{"access_token": "a", "expires_in": -1e300}`:  {"a", 0},
		`{"id_token": "i"}`:                            {"i", 0},
		`{"access_token": "` + lasting + `"}`:          {lasting, 365 * 24 * time.Hour},
		"access_token=a&expires_in=60\n":               {"a", time.Minute},
		"<html>":                                       {},
	} {
		if got := parseAnswer([]byte(body)).token(); got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(`{"access_token": "e30.eyJleHAiOjFlMzB9.", "expires_in": 3599.25}`)
	f.Add("access_token=a&expires_in=NaN")
	f.Fuzz(func(t *testing.T, body string) {
		if got := parseAnswer([]byte(body)).token().life; got < 0 {
			t.Errorf("got a life of %v, want none below zero", got)
		}
	})
}

func TestGooglesLocalServerNeedsNoScheme(t *testing.T) {
	t.Parallel()
	address, requests := serveTokens(t, `{"access_token": "granted", "token_type": "Bearer", "expires_in": 3599.25}`)
	c := mustLoad(t, loginWith("",
		tokenEndpoint+"="+strings.Replace(address, "http://127.0.0.1", "localhost", 1),
		"sasl.oauthbearer.client.id=unused", "sasl.oauthbearer.client.secret=unused", "sasl.oauthbearer.method=oidc"))

	for range 2 {
		sent, err := greet(t, c, "")
		must(t, err)
		wantText(t, "the token", sent.token, "granted")
	}
	if got := len(requests); got != 1 {
		t.Errorf("got %d requests for two logins, want 1", got)
	}
}

func TestARefusalGivesTheServersReasonAndNoSecret(t *testing.T) {
	t.Parallel()
	header := base64.StdEncoding.EncodeToString([]byte("app:" + secret))

	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error": "invalid_client", "error_description": "` + secret + ` is old"}`, "HTTP 401 (invalid_client: [hidden] is old)"},
		{400, `{"error": "no Basic ` + header + `"}`, "HTTP 400 (no Basic [hidden])"},
		{403, "refused " + secret, "HTTP 403; check the client's"},
		{200, "<html>" + secret, "HTTP 200 with no token"},
		{500, granted, "HTTP 500 with no token"},
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})

		_, err := greet(t, mustLoad(t, loginWith("clientId=app clientSecret="+secret, tokenEndpoint+"="+address)), "")
		wantError(t, err, c.want)
	}
}

func TestTheTokenServerHasItsOwnTrust(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, granted)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS() // Its certificate is for 127.0.0.1, and not for localhost.
	t.Cleanup(server.Close)

	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	path := writeFile(t, "ca.pem", authority)
	byName := tokenEndpoint + "=" + strings.Replace(server.URL, "127.0.0.1", "localhost", 1)

	for _, c := range []struct{ options, line, want string }{
		{options: `ssl.truststore.location="` + path + `"`},
		{options: `oauth.ssl.truststore.location="` + path + `" oauth.ssl.truststore.type=PEM`},
		{options: `oauth.ssl.truststore.certificates="` + authority + `"`},
		{line: "https.ca.location=" + path},
		{options: `oauth.ssl.truststore.location="` + path + `" oauth.ssl.endpoint.identification.algorithm=""`, line: byName},
		{options: `ssl.truststore.location="` + path + `"`, line: byName, want: "not localhost"},
		{line: "ssl.truststore.location=" + path, want: "JAAS option ssl.truststore.location"},
	} {
		p := loginWith("clientId=app clientSecret="+secret+" "+c.options, tokenEndpoint+"="+server.URL, c.line)
		_, err := greet(t, mustLoad(t, p), "")
		if c.want != "" {
			wantError(t, err, c.want)
		} else if err != nil {
			t.Errorf("%s%s: got error %v, want none", c.options, c.line, err)
		}
	}
}

func TestATokenInAFileIsReadForEachLogin(t *testing.T) {
	t.Parallel()
	path := writeFile(t, "my token", "")

	for _, p := range []Properties{
		loginWith("", tokenEndpoint+"=file:"+path),
		loginWith("", tokenEndpoint+"=file://"+strings.ReplaceAll(path, " ", "%20"),
			"sasl.oauthbearer.jwt.retriever.class=org.apache.kafka.common.security.oauthbearer.FileJwtRetriever"),
		loginWith(`oauth.access.token.location="` + path + `"`),
	} {
		writeFile(t, path, "at-start")
		c := mustLoad(t, p)

		for _, want := range []string{"first-token", "second-token"} {
			writeFile(t, path, want+"\r\n")
			sent, err := greet(t, c, "")
			must(t, err)
			wantText(t, "the token", sent.token, want)
			wantText(t, "a reason that quotes it", c.Redact("bad "+want), "bad [hidden]")
		}
	}
}

func TestExtensionsAreSentInEverySpelling(t *testing.T) {
	t.Parallel()
	sent := mustGreet(t, loginWith("oauth.access.token=ready extension_a=1 oauth.sasl.extension.b=2",
		"sasl.oauthbearer.extensions=c=3, d=x=y"))

	wantText(t, "the token", sent.token, "ready")
	wantText(t, "the extensions", fmt.Sprint(sent.extensions), "[a=1 b=2 c=3 d=x=y]")
}

func TestAnUnsecuredTokenHoldsItsClaims(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		properties          Properties
		payload, extensions string
	}{
		{loginWith("unsecuredLoginStringClaim_sub=alice"), `{"exp":3600,"sub":"alice"}`, "[]"},
		{
			loginWith(`unsecuredLoginPrincipalClaimName=azp unsecuredLoginStringClaim_azp=bob unsecuredLoginLifetimeSeconds=60
				unsecuredLoginListClaim_scope="|a|b" unsecuredLoginNumberClaim_n=1.5 unsecuredLoginExtension_trace=7`),
			`{"azp":"bob","exp":60,"n":1.5,"scope":["a","b"]}`, "[trace=7]",
		},
		{
			loginWith("", "enable.sasl.oauthbearer.unsecure.jwt=true",
				"sasl.oauthbearer.config=principal=eve scopeClaimName=roles scope=a,b lifeSeconds=600 extension_trace=7"),
			`{"exp":600,"roles":["a","b"],"sub":"eve"}`, "[trace=7]",
		},
	} {
		sent := mustGreet(t, c.properties)
		wantText(t, "the header", part(t, sent.token, 0), `{"alg":"none"}`)
		wantText(t, "the payload", timeless(t, sent.token), c.payload)
		wantText(t, "the signature", part(t, sent.token, 2), "")
		wantText(t, "the extensions", fmt.Sprint(sent.extensions), c.extensions)
	}
}

func FuzzUnsecured(f *testing.F) {
	f.Add("principal=eve scope=a,b lifeSeconds=600 extension_trace=7", "|a|b", "1e3")
	f.Fuzz(func(t *testing.T, config, list, number string) {
		l := &login{read: map[string]bool{}, options: map[string]string{
			"unsecuredLoginStringClaim_sub": config,
			"unsecuredLoginListClaim_list":  list,
			"unsecuredLoginNumberClaim_n":   number,
		}}
		kafkas, _ := l.takeUnsecured()
		librdkafkas, _ := parseUnsecured(setting{text: config})

		for _, described := range []unsecured{kafkas, librdkafkas} {
			if got := part(t, unsignedJWT(claims{}, described.payload), 1); !json.Valid([]byte(got)) {
				t.Errorf("got the payload %q, want JSON", got)
			}
		}
	})
}

func TestATokenIsRenewedAtHalfItsLifeAndOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	var minute int
	var down bool
	cache := &tokenCache{
		longestLife: time.Hour,
		now:         func() time.Time { return time.Unix(int64(60*minute), 0) },
		fetch: func(context.Context) (token, error) {
			if down {
				return token{}, errors.New("down")
			}
			return token{text: fmt.Sprint("from minute ", minute), life: 24 * time.Hour}, nil
		},
	}

	for _, step := range []struct {
		minute int
		down   bool
		want   string
	}{
		{0, false, "from minute 0"},
		{29, false, "from minute 0"},
		{30, false, "from minute 30"},
		{89, true, "from minute 30"},
		{90, true, "down"},
		{91, false, "from minute 91"},
	} {
		minute, down = step.minute, step.down
		got, err := cache.get(t.Context())
		if err != nil {
			got = err.Error()
		}
		wantText(t, fmt.Sprint("at minute ", minute), got, step.want)
	}
}

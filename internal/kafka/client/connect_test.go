package client_test

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
)

// resolve reads a properties file, as a command that talks to a running cluster does.
func resolve(t *testing.T, address, properties string) (*settings.Config, error) {
	given, _ := settings.FromMap(map[string]string{
		"bootstrap-server": address,
		"command-config":   kafkatest.WriteFile(t, "client.properties", properties),
	})
	return settings.ResolveClient(given)
}

// connect returns the reason that a properties file does not get to a cluster, or nil if it does.
func connect(ctx context.Context, t *testing.T, address, properties string) error {
	t.Helper()

	config, err := resolve(t, address, properties)
	if err == nil {
		_, err = config.Client.Connect(ctx)
	}

	if err != nil && strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %q, want one without the secret", err)
	}
	return err
}

// checkReason checks that an error holds the wanted text. An empty text means that no error is wanted.
func checkReason(t *testing.T, what string, err error, want string) {
	t.Helper()

	switch {
	case want == "":
		if err != nil {
			t.Errorf("%s: got error %q, want none", what, err)
		}
	case err == nil:
		t.Errorf("%s: got no error, want one with %q", what, want)
	case !strings.Contains(err.Error(), want):
		t.Errorf("%s: got error %q, want one with %q", what, err, want)
	}
}

// firstBroker starts a cluster and returns the address of one of its brokers.
func firstBroker(t *testing.T, options ...kfake.Opt) string {
	return kafkatest.NewFake(t, options...).ListenAddrs()[0]
}

// closedPort returns a loopback address that nothing listens on.
func closedPort(t *testing.T) string {
	return fmt.Sprint("127.0.0.1:", kafkatest.FreePorts(t, 1)[0])
}

// misleadingBroker returns the address of a broker whose first answer advertises a closed port for broker 7.
func misleadingBroker(t *testing.T) string {
	fake := kafkatest.NewFake(t)
	fake.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		port := int32(kafkatest.FreePorts(t, 1)[0])
		response := &kmsg.MetadataResponse{
			Version: request.GetVersion(),
			Brokers: []kmsg.MetadataResponseBroker{{NodeID: 7, Host: "127.0.0.1", Port: port}},
		}
		return response, nil, true
	})
	return fake.ListenAddrs()[0]
}

func TestAFailedConnectionNamesItsStep(t *testing.T) {
	// The web server is started only for its certificate, which is valid for 127.0.0.1.
	web := httptest.NewUnstartedServer(nil)
	web.StartTLS()
	web.Close()

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})
	authority := strings.ReplaceAll(string(certificate), "\n", " \\\r\n")
	trusting := "security.protocol=ssl\nssl.truststore.certificates=" + authority + "\n"
	const (
		login   = "security.protocol=SASL_PLAINTEXT\nsasl.mechanisms=PLAIN\nsasl.username=me\nsasl.password="
		anyName = "ssl.endpoint.identification.algorithm="
	)

	plain := firstBroker(t)
	secure := firstBroker(t, kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}))
	guarded := firstBroker(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "me", "right"))
	mutual := firstBroker(t, kfake.TLS(&tls.Config{
		Certificates: web.TLS.Certificates,
		ClientAuth:   tls.RequireAnyClientCert,
	}))
	byName := strings.Replace(secure, "127.0.0.1", "localhost", 1)
	closed := closedPort(t)
	misleading := misleadingBroker(t)

	for i, c := range []struct{ address, properties, want string }{
		{address: closed + "," + plain},
		{address: secure, properties: trusting},
		{address: byName, properties: trusting + anyName},
		{address: guarded, properties: login + "right"},

		{address: closed, want: "refused"},
		// The name is not valid, so no query leaves the machine.
		{address: "no..such:9092", want: "name lookup"},
		{address: secure, want: "expects TLS"},
		{address: secure, properties: "security.protocol=SSL", want: "unknown authority"},
		{address: secure, properties: "security.protocol=SSL\n" + anyName, want: "unknown authority"},
		{address: byName, properties: trusting, want: "wrong host name"},
		{address: mutual, properties: trusting, want: "client certificate"},
		{address: guarded, want: "may want SASL"},
		{address: guarded, properties: login + "hunter2", want: "bad credentials"},
		{address: misleading, want: "broker 7 advertises"},
		{
			address: plain,
			properties: "security.protocol=SASL_SSL\n" +
				"sasl.jaas.config=a.PlainLoginModule required password=hunter2;",
			want: "Java's default",
		},
		{
			address:    plain,
			properties: "security.protocol=SSL\nssl.keystore.key=hunter2",
			want:       "client.properties:2",
		},
	} {
		err := connect(t.Context(), t, c.address, c.properties)
		checkReason(t, fmt.Sprintf("case %d, at %s", i, c.address), err, c.want)
	}
}

// refusingBroker returns the address of a broker that refuses every login with these words. In them, SENT
// stands for what the client sent.
func refusingBroker(t *testing.T, words string) string {
	fake := kafkatest.NewFake(t)
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()

		login, ok := request.(*kmsg.SASLAuthenticateRequest)
		if !ok {
			return request.ResponseKind(), nil, request.Key() == kmsg.SASLHandshake.Int16()
		}

		message := strings.ReplaceAll(words, "SENT", string(login.SASLAuthBytes))
		code := kerr.SaslAuthenticationFailed.Code
		return &kmsg.SASLAuthenticateResponse{Version: login.Version, ErrorCode: code, ErrorMessage: &message}, nil, true
	})
	return fake.Address
}

func TestARefusedLoginGivesTheBrokersReason(t *testing.T) {
	t.Parallel()
	const (
		password = "sasl.mechanism=PLAIN\nsasl.username=me\nsasl.password=hunter2"
		bearer   = "sasl.mechanism=OAUTHBEARER\nsasl.jaas.config=m required oauth.access.token=hunter2-token;"
	)

	for _, c := range []struct{ properties, words, want string }{
		{password, "Too many connects", "refused the login (Too many connects); check the user"},
		{password, "", "refused the login; check the user"},
		{password, "got SENT", "(got [hidden] [hidden])"},
		{bearer, "got SENT", "(got n,, auth=Bearer [hidden]); check whose token"},
	} {
		err := connect(t.Context(), t, refusingBroker(t, c.words), "security.protocol=SASL_PLAINTEXT\n"+c.properties)
		checkReason(t, c.words, err, c.want)
	}
}

func TestAMistakeInALoginComesWithItsWarnings(t *testing.T) {
	t.Parallel()
	config, err := resolve(t, "127.0.0.1:1", `security.protocol=SASL_PLAINTEXT
sasl.mechanism=PLAIN
sasl.jaas.config=a.PlainLoginModule required username=me pasword=hunter2;
enable.ssl.certificate.verification=false
enable.sasl.oauthbearer.unsecure.jwt=false`)
	checkReason(t, "the mistake", err, "client.properties:3: sasl.jaas.config: PLAIN needs")

	var got []string
	for _, note := range config.Notes {
		got = append(got, note.Message)
	}
	want := []string{
		"The JAAS option pasword is ignored: kperf has no use for it.",
		"enable.ssl.certificate.verification has no effect, because security.protocol is SASL_PLAINTEXT.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the warnings %q, want %q", got, want)
	}
}

func TestParseAddresses(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a, b:1 :2":             "[a:9092 b:1 localhost:2]",
		"[::1]":                 "[[::1]:9092]",
		"SSL://[fe80::1%eth0]/": "[[fe80::1%eth0]:9092]",
		"[::1]:9093":            "[[::1]:9093]",
		"::1":                   `"::1" is not host:port; an IPv6 address goes in brackets, as in [::1]:9092`,
		"a]":                    `"a]" is not host:port`,
		"a:0":                   `"a:0" is not host:port`,
	} {
		addresses, err := client.ParseAddresses(text)
		got := fmt.Sprint(addresses)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAFailedConnectionIsErrUnreachable(t *testing.T) {
	for name, address := range map[string]func(*testing.T) string{
		"no seed answers":                      closedPort,
		"an advertised broker does not answer": misleadingBroker,
	} {
		t.Run(name, func(t *testing.T) {
			err := connect(t.Context(), t, address(t), "")
			if !errors.Is(err, client.ErrUnreachable) {
				t.Fatalf("got error %v, want one that is ErrUnreachable", err)
			}

			if wrapped := fmt.Errorf("run 1: %w", err); !errors.Is(wrapped, client.ErrUnreachable) {
				t.Errorf("wrapped: got error %v, want one that is ErrUnreachable", wrapped)
			}
			if errors.Is(err, context.Canceled) {
				t.Error("got a match with context.Canceled, want one only with ErrUnreachable")
			}
		})
	}
}

func TestAnInterruptedConnectionIsNotErrUnreachable(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	err := connect(ctx, t, firstBroker(t), "")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want context.Canceled", err)
	}
	if errors.Is(err, client.ErrUnreachable) {
		t.Errorf("got error %v, want one that is not ErrUnreachable", err)
	}
}

// signature returns what AWS would expect of a presigned request to connect.
func signature(t *testing.T, host string, query url.Values) string {
	unsigned := "https://" + host + "/?Action=kafka-cluster%3AConnect" +
		"&X-Amz-Expires=" + query.Get("X-Amz-Expires")
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, unsigned, nil)

	credentials := aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: "right"}
	emptyBody := sha256.Sum256(nil)
	signedAt, _ := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	signed, _, _ := signer.NewSigner().PresignHTTP(t.Context(), credentials, request,
		hex.EncodeToString(emptyBody[:]), "kafka-cluster", "eu-west-1", signedAt)

	parsed, _ := url.Parse(signed)
	return parsed.Query().Get("X-Amz-Signature")
}

// mskStandIn starts a cluster that accepts a login only if it is signed with the right key.
func mskStandIn(t *testing.T) string {
	fake := kafkatest.NewFake(t)
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()

		login, ok := request.(*kmsg.SASLAuthenticateRequest)
		if !ok {
			isHandshake := request.Key() == kmsg.SASLHandshake.Int16()
			return request.ResponseKind(), nil, isHandshake
		}

		response := &kmsg.SASLAuthenticateResponse{Version: login.Version}
		var host string
		query := url.Values{}

		var fields map[string]string
		if json.Unmarshal(login.SASLAuthBytes, &fields) == nil {
			// AWS_MSK_IAM sends the parts of the signed request as JSON.
			host = fields["host"]
			for _, name := range []string{"X-Amz-Date", "X-Amz-Expires", "X-Amz-Signature"} {
				query.Set(name, fields[strings.ToLower(name)])
			}
			response.SASLAuthBytes = []byte("{}")
		} else {
			// OAUTHBEARER sends the signed URL as its token.
			message := strings.TrimRight(string(login.SASLAuthBytes), "\x01")
			_, token, _ := strings.Cut(message, "Bearer ")
			address, _ := base64.RawURLEncoding.DecodeString(token)
			parsed, _ := url.Parse(string(address))
			host = parsed.Host
			query = parsed.Query()
		}

		if query.Get("X-Amz-Signature") != signature(t, host, query) {
			response.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return response, nil, true
	})
	return fake.Address
}

func TestMSKIAMAgainstAStandIn(t *testing.T) {
	const profiles = "[good]\naws_access_key_id=AKID\naws_secret_access_key=right\n" +
		"[bad]\naws_access_key_id=AKID\naws_secret_access_key=hunter2\n"
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_CONFIG_FILE", kafkatest.WriteFile(t, "config", ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", kafkatest.WriteFile(t, "credentials", profiles))

	address := mskStandIn(t)

	const library = "software.amazon.msk.auth.iam."
	for _, mechanism := range []string{
		"AWS_MSK_IAM\nsasl.client.callback.handler.class=" + library + "IAMClientCallbackHandler",
		"OAUTHBEARER\nsasl.login.callback.handler.class=" + library + "IAMOAuthBearerLoginCallbackHandler",
	} {
		for profile, want := range map[string]string{"good": "", "bad": "bad credentials"} {
			properties := "security.protocol=SASL_PLAINTEXT\n" +
				"sasl.mechanism=" + mechanism + "\n" +
				"sasl.jaas.config=" + library + `IAMLoginModule required awsProfileName="` + profile + `";`

			err := connect(t.Context(), t, address, properties)
			checkReason(t, fmt.Sprintf("%.11s with the %s key", mechanism, profile), err, want)
		}
	}
}

func TestAHangUpOnANewConnectionFailsNoRecord(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	config, err := resolve(t, fake.Address, "acks=1\nretry.backoff.ms=10\nretry.backoff.max.ms=10")
	kafkatest.Must(t, err)
	cl, err := config.Client.New(config.Client.ProducerOptions()...)
	kafkatest.Must(t, err)
	defer cl.Close()

	// The first record makes the topic known. The next waits for a leader while every connection is hung up on.
	kafkatest.Must(t, cl.ProduceSync(t.Context(), &kgo.Record{Topic: kafkatest.Topic}).FirstErr())
	hangUps := 0
	fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		hangUps++
		return nil, errors.New("the broker is going"), hangUps <= 30
	})

	if err := cl.ProduceSync(t.Context(), &kgo.Record{Topic: kafkatest.Topic}).FirstErr(); err != nil {
		t.Errorf("got %v, want the record acknowledged", err)
	}
}

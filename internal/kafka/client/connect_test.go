package client_test

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
)

// connect returns "" or the reason that a properties file does not get to a cluster.
func connect(t *testing.T, address, properties string) string {
	given, _ := settings.FromMap(map[string]string{"bootstrap-server": address,
		"command-config": kafkatest.WriteFile(t, "client.properties", properties)})
	config, err := settings.ResolveClient(given)
	if err == nil {
		_, err = config.Client.Connect(t.Context())
	}
	if err == nil {
		return ""
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is in %q", err)
	}
	return err.Error()
}

func TestAFailedConnectionNamesItsStep(t *testing.T) {
	web := httptest.NewUnstartedServer(nil) // only for its certificate, which is valid for 127.0.0.1
	web.StartTLS()
	web.Close()
	authority := strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})), "\n",
		" \\\r\n")
	trusting := "security.protocol=ssl\nssl.truststore.certificates=" + authority + "\n"
	login := "security.protocol=SASL_PLAINTEXT\nsasl.mechanisms=PLAIN\nsasl.username=me\nsasl.password="
	first := func(options ...kfake.Opt) string { return kafkatest.NewFake(t, options...).ListenAddrs()[0] }
	plain, secure := first(), first(kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}))
	guarded := first(kfake.EnableSASL(), kfake.Superuser("PLAIN", "me", "right"))
	mutual := first(kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert}))
	byName, closed := strings.Replace(secure, "127.0.0.1", "localhost", 1), fmt.Sprint("127.0.0.1:", kafkatest.FreePorts(t, 1)[0])
	misled := kafkatest.NewFake(t)
	misled.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return &kmsg.MetadataResponse{Version: request.GetVersion(),
			Brokers: []kmsg.MetadataResponseBroker{{NodeID: 7, Host: "127.0.0.1", Port: int32(kafkatest.FreePorts(t, 1)[0])}}}, nil, true
	})
	for _, c := range []struct{ address, properties, want string }{
		{closed + "," + plain, "", ""},
		{secure, trusting, ""},
		{byName, trusting + "ssl.endpoint.identification.algorithm=", ""},
		{guarded, login + "right", ""},
		{closed, "", "refused"},
		{"no..such:9092", "", "name lookup"}, // not a valid name, so no query leaves the machine
		{secure, "", "expects TLS"},
		{secure, "security.protocol=SSL", "unknown authority"},
		{secure, "security.protocol=SSL\nssl.endpoint.identification.algorithm=", "unknown authority"},
		{byName, trusting, "wrong host name"},
		{mutual, trusting, "client certificate"},
		{guarded, "", "may want SASL"},
		{guarded, login + "hunter2", "bad credentials"},
		{misled.ListenAddrs()[0], "", "broker 7 advertises"},
		{plain, "security.protocol=SASL_SSL\nsasl.jaas.config=a.PlainLoginModule required password=hunter2;", "Java's default"},
		{plain, "security.protocol=SSL\nssl.keystore.key=hunter2", "client.properties:2"},
	} {
		if got := connect(t, c.address, c.properties); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("want %q, got %q", c.want, got)
		}
	}
}

// signature is what AWS would expect of a presigned request to connect.
func signature(t *testing.T, host string, query url.Values) string {
	signed, _ := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet,
		"https://"+host+"/?Action=kafka-cluster%3AConnect&X-Amz-Expires="+query.Get("X-Amz-Expires"), nil)
	empty := sha256.Sum256(nil)
	address, _, _ := signer.NewSigner().PresignHTTP(t.Context(), aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: "right"},
		request, hex.EncodeToString(empty[:]), "kafka-cluster", "eu-west-1", signed)
	parsed, _ := url.Parse(address)
	return parsed.Query().Get("X-Amz-Signature")
}

// mskStandIn accepts a login only if it is signed with the right key.
func mskStandIn(t *testing.T) string {
	fake := kafkatest.NewFake(t)
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		login, ok := request.(*kmsg.SASLAuthenticateRequest)
		if !ok {
			return request.ResponseKind(), nil, request.Key() == kmsg.SASLHandshake.Int16()
		}
		response := &kmsg.SASLAuthenticateResponse{Version: login.Version}
		var fields map[string]string
		host, query := "", url.Values{}
		if json.Unmarshal(login.SASLAuthBytes, &fields) == nil {
			host, response.SASLAuthBytes = fields["host"], []byte("{}")
			for _, name := range []string{"X-Amz-Date", "X-Amz-Expires", "X-Amz-Signature"} {
				query.Set(name, fields[strings.ToLower(name)])
			}
		} else {
			_, token, _ := strings.Cut(strings.TrimRight(string(login.SASLAuthBytes), "\x01"), "Bearer ")
			address, _ := base64.RawURLEncoding.DecodeString(token)
			parsed, _ := url.Parse(string(address))
			host, query = parsed.Host, parsed.Query()
		}
		if query.Get("X-Amz-Signature") != signature(t, host, query) {
			response.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return response, nil, true
	})
	return fake.Address
}

func TestMSKIAMAgainstAStandIn(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_CONFIG_FILE", kafkatest.WriteFile(t, "config", ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", kafkatest.WriteFile(t, "credentials",
		"[good]\naws_access_key_id=AKID\naws_secret_access_key=right\n[bad]\naws_access_key_id=AKID\naws_secret_access_key=hunter2\n"))
	address := mskStandIn(t)
	for _, mechanism := range []string{"AWS_MSK_IAM",
		"OAUTHBEARER\nsasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"} {
		for profile, want := range map[string]bool{"good": true, "bad": false} {
			got := connect(t, address, "security.protocol=SASL_PLAINTEXT\nsasl.mechanism="+
				mechanism+"\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName=\""+profile+"\";")
			if want && got != "" || !want && !strings.Contains(got, "bad credentials") {
				t.Errorf("%.11s with the %s key: %q", mechanism, profile, got)
			}
		}
	}
}

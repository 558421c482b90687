package security

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sasl"
)

const assumedRole = `<AssumeRoleResponse><AssumeRoleResult><Credentials>
<AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>
<SessionToken>session</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>`

// standInForAWS gives the SDK one profile, named team, and sends all of its requests to a local handler.
func standInForAWS(t *testing.T, sts http.HandlerFunc) {
	t.Helper()
	server := httptest.NewServer(sts)
	t.Cleanup(server.Close)

	path := filepath.Join(t.TempDir(), "credentials")
	profile := "[team]\naws_access_key_id=TEAMKEY\naws_secret_access_key=secret\n"
	if err := os.WriteFile(path, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}

	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
}

// presigned returns the query of the request that the mechanism would offer to a broker as its token.
func presigned(t *testing.T, mechanism sasl.Mechanism) url.Values {
	t.Helper()
	_, greeting, err := mechanism.Authenticate(t.Context(), "127.0.0.1:9098")
	if err != nil {
		t.Fatal(err)
	}

	_, token, _ := strings.Cut(string(greeting), "Bearer ")
	address, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(token, "\x01"))
	if err != nil {
		t.Fatal(err)
	}

	parsed, err := url.Parse(string(address))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Query()
}

func TestAProfileAssumesItsRoleOnceForAllTokens(t *testing.T) {
	var calls atomic.Int32
	standInForAWS(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if got := r.Header.Get("Authorization"); !strings.Contains(got, "Credential=TEAMKEY/") {
			t.Errorf("the call to STS: got %q, want it signed with the profile's key", got)
		}
		if got := r.FormValue("RoleSessionName"); got != "kperf" {
			t.Errorf("the session's name: got %q, want kperf", got)
		}
		fmt.Fprint(w, assumedRole)
	})

	mechanism, err := awsBearer(jaasOptions{
		"awsProfileName": "team",
		"awsRoleArn":     "arn:aws:iam::123456789012:role/load",
	})
	if err != nil {
		t.Fatal(err)
	}

	for range 2 {
		query := presigned(t, mechanism)
		if got := query.Get("X-Amz-Credential"); !strings.HasPrefix(got, "ROLEKEY/") {
			t.Errorf("the token's credential: got %q, want the role's key", got)
		}
		if got := query.Get("X-Amz-Security-Token"); got != "session" {
			t.Errorf("the token's session: got %q, want the role's", got)
		}
	}
	if got := calls.Load(); got != 1 {
		t.Errorf("got %d calls to STS, want 1", got)
	}
}

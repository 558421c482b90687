package security

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const assumedRole = `<AssumeRoleResponse><AssumeRoleResult><Credentials>
<AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>
<SessionToken>session</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>`

// standInForAWS gives the SDK one profile, named team, and sends all of its requests to a local handler.
func standInForAWS(t *testing.T, sts http.HandlerFunc) {
	t.Helper()
	path := writeFile(t, "credentials", "[team]\naws_access_key_id=TEAMKEY\naws_secret_access_key=secret\n")

	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", serve(t, sts))
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
}

const role = ` awsRoleArn="arn:aws:iam::123456789012:role/load" `

func awsLogin(options string) Properties {
	return loginWith(options, "sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler")
}

// presigned returns the query of the request that would be offered to a broker as the token.
// The broker's address is only read, and never connected to.
func presigned(t *testing.T, c Credentials, broker string) url.Values {
	t.Helper()
	sent, err := greet(t, c, broker)
	must(t, err)

	address, err := base64.RawURLEncoding.DecodeString(sent.token)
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

	c := mustLoad(t, awsLogin("awsProfileName=team"+role))
	for range 2 {
		query := presigned(t, c, "")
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

func TestARoleIsAssumedWithItsOwnOptions(t *testing.T) {
	requests := make(chan *http.Request, 1)
	standInForAWS(t, func(w http.ResponseWriter, r *http.Request) {
		read(r)
		requests <- r
		fmt.Fprint(w, assumedRole)
	})

	presigned(t, mustLoad(t, awsLogin(role+`awsRoleExternalId=partner awsRoleSessionName=nightly awsStsRegion=ap-south-1
		awsRoleAccessKeyId=OWNKEY awsRoleSecretAccessKey=own awsRoleSessionToken=own-session`)), "")

	r := <-requests
	wantText(t, "the external id", r.FormValue("ExternalId"), "partner")
	wantText(t, "the session's name", r.FormValue("RoleSessionName"), "nightly")
	wantText(t, "the caller's session", r.Header.Get("X-Amz-Security-Token"), "own-session")
	if got := r.Header.Get("Authorization"); !strings.Contains(got, "=OWNKEY/") || !strings.Contains(got, "/ap-south-1/sts/") {
		t.Errorf("got the signature %q, want one with OWNKEY for ap-south-1", got)
	}
}

func TestARolesOptionsAreUnusedWithoutTheRole(t *testing.T) {
	standInForAWS(t, http.NotFound)

	c, err := Load(awsLogin("awsProfileName=team awsRoleExternalId=partner"))
	must(t, err)
	wantText(t, "the unused options", fmt.Sprint(c.Unused), "[awsRoleExternalId]")
}

func TestARefusedRoleGivesItsReasonAndNoSecret(t *testing.T) {
	standInForAWS(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not for %s</Message></Error></ErrorResponse>",
			r.FormValue("ExternalId"))
	})

	_, err := greet(t, mustLoad(t, awsLogin("awsProfileName=team awsRoleExternalId="+secret+role)), "")
	wantError(t, err, "AccessDenied: not for [hidden]")

	_, err = Load(awsLogin(role + "awsRoleSecretAccessKey=" + secret))
	wantError(t, err, "need both awsRoleAccessKeyId and")
}

func TestATokenIsSignedForTheBrokersRegion(t *testing.T) {
	standInForAWS(t, http.NotFound)
	c := mustLoad(t, awsLogin("awsProfileName=team"))

	for broker, want := range map[string]string{
		"b-1.shop.abc.c2.kafka.us-gov-west-1.amazonaws.com:9098":    "us-gov-west-1",
		"boot-abc.c1.kafka-serverless.us-east-2.amazonaws.com:9098": "us-east-2",
		"kafka.shop.test:9098": "eu-west-1",
	} {
		scope := strings.Split(presigned(t, c, broker).Get("X-Amz-Credential"), "/")
		wantText(t, broker, scope[2], want)
	}
}

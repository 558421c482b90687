package security

import (
	"encoding/json"
	"regexp"
	"testing"
)

// The variable GOOGLE_APPLICATION_CREDENTIALS is always set here, and each file names a local token server.
// The library therefore asks neither Google nor the metadata server.
func TestGooglesHandlerWrapsTheDefaultCredentials(t *testing.T) {
	address, _ := serveTokens(t, `{"access_token": "ya29.granted", "token_type": "Bearer", "expires_in": 3600}`)
	robot := map[string]string{
		"type": "service_account", "token_uri": address,
		"client_email": "robot@example.test", "private_key": privatePEM(t, newRSAKey(t), ""),
	}
	person := map[string]string{
		"type": "authorized_user", "token_uri": address,
		"client_id": "gcloud", "client_secret": secret, "refresh_token": secret,
	}

	for _, c := range []struct {
		file                        map[string]string
		principal, subject, failure string
	}{
		{file: robot, subject: "robot@example.test"},
		{file: person, principal: "me@example.test", subject: "me@example.test"},
		{file: person, failure: googlePrincipal},
		{file: map[string]string{"private_key": secret}, failure: "GOOGLE_APPLICATION_CREDENTIALS"},
	} {
		text, err := json.Marshal(c.file)
		must(t, err)
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", writeFile(t, "credentials.json", string(text)))
		t.Setenv(googlePrincipal, c.principal)

		p := loginWith("", "sasl.login.callback.handler.class=com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler")
		sent, err := greet(t, mustLoad(t, p), "")
		if c.failure != "" {
			wantError(t, err, c.failure)
			continue
		}
		must(t, err)

		payload := regexp.MustCompile(`"exp":3\d{3}`).ReplaceAllString(timeless(t, sent.token), `"exp":hour`)
		wantText(t, "the header", part(t, sent.token, 0), `{"alg":"GOOG_OAUTH2_TOKEN","typ":"JWT"}`)
		wantText(t, "the payload", payload, `{"exp":hour,"scope":"kafka","sub":"`+c.subject+`"}`)
		wantText(t, "the third part", part(t, sent.token, 2), "ya29.granted")
	}
}

package security

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const (
	googleScope     = "https://www.googleapis.com/auth/cloud-platform"
	googlePrincipal = "GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL"
)

// googleToken does the work of Google's GcpLoginCallbackHandler. Its token looks like a JSON Web Token, but
// has an access token from the application default credentials in place of a signature.
func (l *login) googleToken(ctx context.Context) (token, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	account, err := google.FindDefaultCredentials(ctx, googleScope)
	if err != nil {
		return token{}, fmt.Errorf("no Google credentials; check GOOGLE_APPLICATION_CREDENTIALS (%w)", err)
	}

	subject, err := googleSubject(ctx, account)
	if err != nil {
		return token{}, err
	}

	access, err := account.TokenSource.Token()
	if err != nil {
		return token{}, fmt.Errorf("no token from Google: %s", l.secrets.redact(err.Error()))
	}
	l.secrets.addToken(access.AccessToken)

	life := time.Until(access.Expiry)
	header := claims{"typ": claim("JWT"), "alg": claim("GOOG_OAUTH2_TOKEN")}
	payload := claims{"sub": claim(subject), "scope": claim("kafka")}
	payload.setLife(time.Now(), life)

	text := unsignedJWT(header, payload) + "." + encodePart([]byte(access.AccessToken))
	return token{text: text, life: life}, nil
}

// googleSubject returns the e-mail address of the account that the credentials belong to.
func googleSubject(ctx context.Context, account *google.Credentials) (string, error) {
	if subject := os.Getenv(googlePrincipal); subject != "" {
		return subject, nil
	}
	if account.JSON == nil { // The credentials are those of the machine.
		return metadata.EmailWithContext(ctx, "default")
	}

	var file struct {
		Email         string `json:"client_email"`
		Impersonation string `json:"service_account_impersonation_url"`
	}
	_ = json.Unmarshal(account.JSON, &file) // The library has parsed it already.

	// The address ends in /serviceAccounts/EMAIL:generateAccessToken.
	_, last := path.Split(file.Impersonation)
	impersonated, _, _ := strings.Cut(last, ":")

	subject := cmp.Or(impersonated, file.Email)
	if subject == "" {
		return "", fmt.Errorf("the Google credentials name no account; set %s to its e-mail address", googlePrincipal)
	}
	return subject, nil
}

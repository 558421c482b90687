package security

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
)

// tokenAnswer is a token server's answer (RFC 6749, section 5).
type tokenAnswer struct {
	AccessToken string `json:"access_token"`
	IDToken     string `json:"id_token"`
	// Google's local server sends a fraction here, and Microsoft's older one a number in quotes.
	ExpiresIn json.Number `json:"expires_in"`

	Error       string `json:"error"`
	Description string `json:"error_description"`
}

// parseAnswer reads as much of an answer as it can, from JSON or from the form that a few servers send.
func parseAnswer(body []byte) (answer tokenAnswer) {
	if json.Valid(body) {
		_ = json.Unmarshal(body, &answer) // A field of another type stays empty.
		return answer
	}

	form, _ := url.ParseQuery(strings.TrimSpace(string(body)))
	return tokenAnswer{AccessToken: form.Get("access_token"), ExpiresIn: json.Number(form.Get("expires_in"))}
}

// token returns the token in an answer. As in Java, an id token serves if there is no access token.
func (a tokenAnswer) token() token {
	text := cmp.Or(a.AccessToken, a.IDToken)

	seconds, err := a.ExpiresIn.Float64()
	if err != nil || math.IsNaN(seconds) {
		return token{text: text, life: lifeLeft(text)}
	}
	return token{text: text, life: lifeOf(seconds)}
}

// refusal explains an answer with no token. It quotes only the fields that OAuth has for a reason, because
// some servers repeat the whole request in the rest.
func (a tokenAnswer) refusal(status int, known *secrets) error {
	reason := strings.Trim(a.Error+": "+a.Description, ": ")
	switch {
	case reason != "":
		return fmt.Errorf("the token server answered HTTP %d (%s); check the client's credentials and scope",
			status, known.redact(reason))
	case status == http.StatusBadRequest, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("the token server answered HTTP %d; check the client's credentials and scope", status)
	}
	return fmt.Errorf("the token server answered HTTP %d with no token; check its address", status)
}

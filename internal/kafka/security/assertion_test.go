package security

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"regexp"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/youmark/pkcs8"
)

func newECKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

// newRSAKey returns a key that is too short for real use, and quick to make.
func newRSAKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	return key
}

func privatePEM(t *testing.T, key crypto.Signer, passphrase string) string {
	der, err := pkcs8.MarshalPrivateKey(key, []byte(passphrase), nil)
	must(t, err)

	label := "PRIVATE KEY"
	if passphrase != "" {
		label = "ENCRYPTED PRIVATE KEY"
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func TestAnAssertionIsSignedAndHoldsItsClaims(t *testing.T) {
	t.Parallel()
	const p = assertionPrefix
	rsaKey, ecKey := newRSAKey(t), newECKey(t)
	rsaFile := p + "private.key.file=" + writeFile(t, "key.pem", privatePEM(t, rsaKey, ""))
	template := writeFile(t, "template.json", `{"header": {"kid": "k1"}, "payload": {"sub": "template", "groups": [1]}}`)

	for _, c := range []struct {
		name            string
		lines           []string
		key             crypto.Signer
		field           string
		header, payload string
	}{
		{
			name: "Java's jwt-bearer grant",
			lines: []string{
				"sasl.oauthbearer.jwt.retriever.class=org.apache.kafka.common.security.oauthbearer.JwtBearerJwtRetriever",
				rsaFile, p + "claim.iss=app", p + "claim.aud=idp", p + "claim.sub=property", p + "template.file=" + template,
			},
			key: rsaKey, field: "assertion",
			header:  `{"alg":"RS256","kid":"k1","typ":"JWT"}`,
			payload: `{"aud":"idp","exp":300,"groups":[1],"iss":"app","nbf":-60,"sub":"template"}`,
		},
		{
			name: "librdkafka's jwt-bearer grant",
			lines: []string{
				"sasl.oauthbearer.grant.type=" + jwtBearerGrant, p + "algorithm=ES256",
				p + "private.key.pem=" + privatePEM(t, ecKey, secret), p + "private.key.passphrase=" + secret,
				p + "claim.exp.seconds=900", p + "claim.nbf.seconds=5", p + "claim.jti.include=true",
			},
			key: ecKey, field: "assertion",
			header:  `{"alg":"ES256","typ":"JWT"}`,
			payload: `{"exp":900,"jti":"random","nbf":-5}`,
		},
		{
			name:  "a client assertion",
			lines: []string{rsaFile, p + "claim.iss=app"},
			key:   rsaKey, field: "client_assertion",
			header:  `{"alg":"RS256","typ":"JWT"}`,
			payload: `{"exp":300,"iss":"app","nbf":-60}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			address, requests := serveTokens(t, granted)
			credentials := mustLoad(t, loginWith("", append(c.lines, tokenEndpoint+"="+address)...))
			_, err := greet(t, credentials, "")
			must(t, err)

			signed := (<-requests).form.Get(c.field)
			publicKey := func(*jwt.Token) (any, error) { return c.key.Public(), nil }
			if _, err := jwt.Parse(signed, publicKey); err != nil {
				t.Fatalf("got error %v, want a valid assertion", err)
			}

			payload := regexp.MustCompile(`"jti":"\w{20,}"`).ReplaceAllString(timeless(t, signed), `"jti":"random"`)
			wantText(t, "the header", part(t, signed, 0), c.header)
			wantText(t, "the payload", payload, c.payload)
			wantText(t, "a reason that quotes it", credentials.Redact("bad "+signed), "bad [hidden]")
		})
	}
}

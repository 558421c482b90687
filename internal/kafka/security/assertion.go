package security

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"encoding/json"
	"maps"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/kperf/kperf/internal/units"
)

const assertionPrefix = "sasl.oauthbearer.assertion."

// assertion is a signed JSON Web Token that proves who the client is (RFC 7523). It is read from a file,
// or made anew for each request.
type assertion struct {
	file setting

	key        rotating
	passphrase setting
	algorithm  setting

	template  setting
	fixed     map[string]setting // These are claims, by their names.
	life      setting
	backdated setting
	unique    setting
}

func (l *login) takeAssertion() assertion {
	const p = assertionPrefix
	return assertion{
		file: l.take(p + "file"),

		key:        rotating{inline: l.take(p + "private.key.pem"), file: l.take(p + "private.key.file")},
		passphrase: l.take(p + "private.key.passphrase"),
		algorithm:  l.take(p + "algorithm"),

		template: l.take(p+"template.file", p+"jwt.template.file"),
		fixed: map[string]setting{
			"iss": l.take(p + "claim.iss"),
			"sub": l.take(p + "claim.sub"),
			"aud": l.take(p + "claim.aud"),
		},
		life:      l.take(p + "claim.exp.seconds"),
		backdated: l.take(p + "claim.nbf.seconds"),
		unique:    l.take(p + "claim.jti.include"),
	}
}

func (a assertion) given() bool { return a.file.given() || a.key.given() || a.fixed["iss"].given() }

// read returns an assertion that is valid now.
func (a assertion) read() (string, error) {
	if a.file.given() {
		return a.file.readFile()
	}

	algorithm, err := units.Choice(cmp.Or(a.algorithm.text, "RS256"), "RS256", "ES256")
	if err != nil {
		return "", a.algorithm.mistake("%w", err)
	}

	key, err := a.readKey()
	if err != nil {
		return "", err
	}

	header, payload, err := a.readTemplate()
	if err != nil {
		return "", err
	}

	header["alg"] = claim(algorithm)
	header["typ"] = claim("JWT")
	if err := a.stamp(payload); err != nil {
		return "", err
	}

	unsigned := unsignedJWT(header, payload)
	signature, err := jwt.GetSigningMethod(algorithm).Sign(unsigned, key)
	if err != nil {
		return "", a.algorithm.mistake("the private key cannot sign with %s: RS256 takes an RSA key, "+
			"and ES256 one on the curve P-256", algorithm)
	}
	return unsigned + "." + encodePart(signature), nil
}

func (a assertion) readKey() (crypto.Signer, error) {
	if !a.key.given() {
		return nil, a.key.file.mistake("an assertion needs a private key here, or a ready one in %s", a.file.name)
	}

	text, err := a.key.read()
	if err != nil {
		return nil, err
	}

	opened, err := openPEM(text, a.passphrase.text, true)
	if err != nil || opened.key == nil {
		source := a.key.inline
		if a.key.file.given() {
			source = a.key.file
		}
		return nil, source.mistake("no private key in PEM can be read from it; check %s", a.passphrase.name)
	}
	return opened.key, nil
}

// readTemplate returns the claims that never change. As in Java, the template's win over the properties'.
func (a assertion) readTemplate() (header, payload claims, err error) {
	header, payload = claims{}, claims{}
	for name, value := range a.fixed {
		if value.given() {
			payload[name] = claim(value.text)
		}
	}
	if !a.template.given() {
		return header, payload, nil
	}

	text, err := a.template.readFile()
	if err != nil {
		return nil, nil, err
	}

	var template struct{ Header, Payload claims }
	if json.Unmarshal([]byte(text), &template) != nil {
		return nil, nil, a.template.mistake(`%s is not JSON of the form {"header": {}, "payload": {}}`, a.template.text)
	}
	maps.Copy(header, template.Header)
	maps.Copy(payload, template.Payload)
	return header, payload, nil
}

// stamp adds the claims that differ from one assertion to the next.
func (a assertion) stamp(payload claims) error {
	life, lifeErr := a.life.seconds(5 * time.Minute)
	backdated, backdatedErr := a.backdated.seconds(time.Minute)
	unique, uniqueErr := a.unique.on(false)
	if err := cmp.Or(lifeErr, backdatedErr, uniqueErr); err != nil {
		return err
	}

	now := time.Now()
	payload.setLife(now, life)
	payload["nbf"] = claim(now.Add(-backdated).Unix())
	if unique {
		payload["jti"] = claim(rand.Text())
	}
	return nil
}

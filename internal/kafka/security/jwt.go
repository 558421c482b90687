package security

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

// claims are the header or the payload of a JSON Web Token.
type claims map[string]json.RawMessage

// claim encodes the value of one claim.
func claim[T string | int64 | []string | json.Number](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // Only a json.Number can fail, and the callers check theirs.
	return encoded
}

// setLife says that a token was issued now, and when it expires.
func (c claims) setLife(now time.Time, life time.Duration) {
	c["iat"] = claim(now.Unix())
	c["exp"] = claim(now.Add(life).Unix())
}

// encodePart encodes one of the three parts of a token.
var encodePart = base64.RawURLEncoding.EncodeToString

// unsignedJWT returns the first two parts of a token, with the dot between them.
func unsignedJWT(header, payload claims) string {
	headerJSON, _ := json.Marshal(header) // Every value is JSON already.
	payloadJSON, _ := json.Marshal(payload)
	return encodePart(headerJSON) + "." + encodePart(payloadJSON)
}

// lifeLeft returns the time until the exp claim of a token, or zero if it has none that can be read.
func lifeLeft(jwt string) time.Duration {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return 0
	}

	var payload struct {
		Expiry float64 `json:"exp"`
	}
	decoded, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(decoded, &payload) != nil {
		return 0
	}
	return lifeOf(payload.Expiry - float64(time.Now().Unix()))
}

// lifeOf converts the seconds that a server states. The bound of a year keeps the result from overflowing.
func lifeOf(seconds float64) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(max(0, min(seconds, year.Seconds())) * float64(time.Second))
}

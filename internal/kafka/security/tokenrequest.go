package security

import (
	"encoding/base64"
	"maps"
	"net/url"
)

// tokenRequest is a form for a token server.
type tokenRequest struct {
	form url.Values
	// A client with a secret is not yet named in the form, because servers differ in where they want it.
	clientID, clientSecret string
}

// set adds a field to the form, unless it is empty.
func (r tokenRequest) set(field, value string) {
	if value != "" {
		r.form.Set(field, value)
	}
}

func (r tokenRequest) setRead(field string, read func() (string, error)) error {
	value, err := read()
	r.set(field, value)
	return err
}

// secretPlace is where a request carries the client's id and secret.
type secretPlace int

const (
	inHeader        secretPlace = iota // This is what Java sends by default.
	inEncodedHeader                    // This is what RFC 6749 asks for.
	inForm
)

// with returns the encoded form, and the credentials for a Basic header if there are any.
func (r tokenRequest) with(place secretPlace) (form, header string) {
	id, secret := r.clientID, r.clientSecret
	switch {
	case secret == "":
		return r.form.Encode(), ""
	case place == inForm:
		fields := maps.Clone(r.form)
		fields.Set("client_id", id)
		fields.Set("client_secret", secret)
		return fields.Encode(), ""
	case place == inEncodedHeader:
		id, secret = url.QueryEscape(id), url.QueryEscape(secret)
	}
	return r.form.Encode(), base64.StdEncoding.EncodeToString([]byte(id + ":" + secret))
}

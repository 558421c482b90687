package recordfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	errNotBytes = errors.New("is neither a string nor null, so its bytes are not known; " +
		"have kcat print it without -s, which decodes it")
	errBase64   = errors.New("is not valid base64")
	errHalfPair = errors.New("has half of a UTF-16 surrogate pair, which stands for no bytes")
)

// raw is a JSON value where it lies in its line. A json.RawMessage would copy it.
type raw []byte

func (r *raw) UnmarshalJSON(text []byte) error {
	*r = text
	return nil
}

// bytesOf returns the bytes that a valid JSON value stands for. Only a capture has base64, because in kcat's lines an
// object is a record that was decoded.
func bytesOf(value raw, captured bool) ([]byte, error) {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return nil, nil
	case value[0] == '"':
		return unquote(value[1 : len(value)-1])
	case value[0] != '{' || !captured:
		return nil, errNotBytes
	}

	var binary struct{ Base64 []byte }
	if json.Unmarshal(value, &binary) != nil || binary.Base64 == nil {
		return nil, errBase64
	}
	return binary.Base64, nil
}

// unquote undoes the escapes inside a valid JSON string. Package json would also replace each byte that is not
// UTF-8, and kcat prints binary records with such bytes.
func unquote(text []byte) ([]byte, error) {
	const escapes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

	data := make([]byte, 0, len(text))
	for {
		plain, rest, escaped := bytes.Cut(text, []byte{'\\'})
		data = append(data, plain...)
		if !escaped {
			return data, nil
		}

		if i := strings.IndexByte(escapes, rest[0]); i >= 0 {
			data = append(data, meanings[i])
			text = rest[1:]
			continue
		}

		r := hexRune(rest[1:])
		text = rest[len("u0000"):]
		if utf16.IsSurrogate(r) {
			if !bytes.HasPrefix(text, []byte(`\u`)) {
				return nil, errHalfPair
			}

			r = utf16.DecodeRune(r, hexRune(text[2:]))
			text = text[len(`\u0000`):]
			if r == utf8.RuneError {
				return nil, errHalfPair
			}
		}
		data = utf8.AppendRune(data, r)
	}
}

func hexRune(digits []byte) rune {
	code, _ := strconv.ParseUint(string(digits[:4]), 16, 16) // Valid JSON has four digits here.
	return rune(code)
}

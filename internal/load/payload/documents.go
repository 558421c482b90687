package payload

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
)

// documentsIn returns the JSON or XML documents that a text starts with. The last may be cut short.
func documentsIn(text []byte) (form string, documents [][]byte) {
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))

	form, length := "JSON", jsonLength
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		form, length = "XML", xmlLength
	}

	for {
		text = bytes.TrimSpace(text)
		end := length(text)
		if end == 0 {
			return form, documents
		}

		documents = append(documents, text[:end])
		text = text[end:]
	}
}

// jsonLength returns that of the object or array that text starts with, or 0.
func jsonLength(text []byte) int {
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return 0
	}

	var document json.RawMessage
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&document)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return len(text)
	}
	return len(document)
}

// xmlLength returns that of the element that text starts with, together with its prolog, or 0.
func xmlLength(text []byte) int {
	if len(text) == 0 || text[0] != '<' {
		return 0
	}

	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }

	// Lines of a log can start with what looks like a tag, but none is ever closed.
	depth, closed := 0, false
	for {
		token, err := decoder.RawToken()
		if err != nil && closed {
			return len(text)
		}
		if err != nil {
			return 0
		}

		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
			closed = true
		}

		if closed && depth <= 0 {
			return int(decoder.InputOffset())
		}
	}
}

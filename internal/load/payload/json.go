package payload

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var (
	jsonEvents = strings.Fields("view click search add remove checkout refund login")
	jsonWords  = strings.Fields("amber basket cable denim easel fabric garden hammer ivory jacket kettle " +
		"lantern marble napkin olive pillow quilt ribbon saddle teapot urn velvet walnut yarn")
)

// jsonDocument returns valid JSON of exactly size bytes that looks like an application's event:
// repeated names, a few common words, and numbers that do not compress.
func jsonDocument(random *rand.Rand, size int) []byte {
	// An object ends with a note, whose text pads it to the size.
	const opening, closing = `"note":"`, `"}`

	// Where not even an empty note fits, the document is a bare number.
	if size < len("{")+len(opening)+len(closing) {
		digits := make([]byte, size)
		for i := range digits {
			digits[i] = '1' + byte(random.IntN(9))
		}
		return digits
	}

	document := make([]byte, 0, size)
	document = append(document, '{')
	for field := 0; ; field++ {
		next := jsonField(random, field)
		if len(document)+len(next)+len(opening)+len(closing) > size {
			break
		}
		document = append(document, next...)
	}

	document = append(document, opening...)
	for len(document) < size-len(closing) {
		document = append(document, 'a'+byte(random.IntN(26)))
	}
	return append(document, closing...)
}

// jsonField returns the field at a position in a document, with the comma that follows it.
func jsonField(random *rand.Rand, field int) string {
	switch field {
	case 0:
		return fmt.Sprintf(`"id":"%016x",`, random.Uint64())
	case 1:
		return fmt.Sprintf(`"event":%q,`, jsonEvents[random.IntN(len(jsonEvents))])
	case 2:
		return fmt.Sprintf(`"user":%d,`, random.IntN(1e7))
	}

	name := jsonWords[random.IntN(len(jsonWords))]
	quantity := 1 + random.IntN(9)
	dollars, cents := random.IntN(500), random.IntN(100)
	return fmt.Sprintf(`"item%d":{"name":%q,"quantity":%d,"price":%d.%02d},`,
		field-2, name, quantity, dollars, cents)
}

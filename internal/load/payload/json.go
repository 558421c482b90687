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
	const opening, closing = `"note":"`, `"}`
	if size < 1+len(opening)+len(closing) {
		digits := make([]byte, size)
		for i := range digits {
			digits[i] = '1' + byte(random.IntN(9))
		}
		return digits
	}
	document := append(make([]byte, 0, size), '{')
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

func jsonField(random *rand.Rand, field int) string {
	switch field {
	case 0:
		return fmt.Sprintf(`"id":"%016x",`, random.Uint64())
	case 1:
		return fmt.Sprintf(`"event":%q,`, jsonEvents[random.IntN(len(jsonEvents))])
	case 2:
		return fmt.Sprintf(`"user":%d,`, random.IntN(1e7))
	}
	return fmt.Sprintf(`"item%d":{"name":%q,"quantity":%d,"price":%d.%02d},`,
		field-2, jsonWords[random.IntN(len(jsonWords))], 1+random.IntN(9), random.IntN(500), random.IntN(100))
}

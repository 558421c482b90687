package payload

import "math/rand/v2"

// shaped reports whether generated values end in zeros or are few, so that they cannot be cut from a stream.
func (s *Spec) shaped() bool { return s.ZeroShare > 0 || s.Distinct > 0 }

// wholeValues makes as many values as the spec names, or else enough for so many bytes.
func (s *Spec) wholeValues(random *rand.Rand, bytes int) values {
	var v values
	for total := 0; len(v.documents) < s.Distinct || s.Distinct == 0 && total < bytes; {
		value := s.wholeValue(random)
		v.documents = append(v.documents, value)
		total += max(len(value), 32) // The floor bounds the number of tiny values.
	}
	return v
}

func (s *Spec) wholeValue(random *rand.Rand) []byte {
	size := s.drawSize(random)
	if s.Kind == JSON {
		return jsonDocument(random, size)
	}

	const slack = 1e-6 // A product that should be whole may fall just short.
	filled := int(float64(size)*(1-s.ZeroShare) + slack)

	value := make([]byte, size+8) // fill may leave the last few bytes.
	fill(value[:filled+8], s.Kind, random)
	clear(value[filled:])
	return value[:size:size]
}

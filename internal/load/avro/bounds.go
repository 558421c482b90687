package avro

import (
	"math"
	"slices"

	"github.com/twmb/avro/atype"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

const (
	// union is the library's name for the kind, which Avro itself writes as a list.
	union = "union"

	// mostCost bounds the cheapest value of every type.
	mostCost = 1_000_000
	// endless is the cost of a type that has no value of finite size.
	endless = math.MaxInt32
	// mostPasses bounds the search for the cheapest values. A schema needs one for each cycle that is nested in another.
	mostPasses = 100
)

// checkBounded finds each type's cheapest value, and refuses a type that has none, or only huge ones.
func (s *Schema) checkBounded() error {
	for _, shape := range s.shapes {
		shape.least = endless
	}

	for pass, changed := 0, true; changed && pass < mostPasses; pass++ {
		changed = false
		for _, shape := range s.shapes {
			before := shape.least
			shape.least = shape.leastCost()
			changed = changed || shape.least != before
		}
	}

	// The innermost type comes first, and is the cause.
	for _, shape := range s.shapes {
		if shape.least <= mostCost {
			continue
		}

		path := shape.path
		if i := slices.IndexFunc(shape.parts, isEndless); i >= 0 {
			path = shape.paths[i]
		}

		subject := "it"
		if path != "" {
			subject = "field " + path
		}

		switch {
		case shape.least < endless:
			return problem.New(s.Name, "%s is too large: its smallest value has over %s bytes and parts", subject, units.Whole(mostCost))
		case len(shape.parts) == 0:
			return problem.New(s.Name, "%s has no value, because its %s is empty", subject, shape.kind)
		}
		return problem.New(s.Name, "%s never ends: a record that holds itself needs a union with null, an array or a map", subject)
	}
	return nil
}

func isEndless(s *shape) bool { return s.least == endless }

// leastCost goes by what is known of the parts so far. A cost above mostCost is not exact.
func (s *shape) leastCost() int {
	switch s.kind {
	case atype.Fixed:
		return 1 + min(s.size, mostCost)

	case atype.Enum:
		if s.size == 0 {
			return endless
		}

	case atype.Record:
		sum := 1
		for _, field := range s.parts {
			if isEndless(field) {
				return endless
			}
			sum = min(sum+field.least, mostCost+1)
		}
		return sum

	case union:
		least := endless
		for i, branch := range s.parts {
			if branch.least < least-1 {
				least, s.cheapest = branch.least+1, i
			}
		}
		return least
	}
	return 1
}

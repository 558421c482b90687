package payload

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kperf/kperf/internal/load/avro"
	"github.com/kperf/kperf/internal/units"
)

// avroValues have their natural sizes if the spec has none.
func (s *Spec) avroValues(random *rand.Rand, bytes int) values {
	const tolerated = 0.1

	if s.MaxSize == 0 {
		return values{documents: s.Schema.Values(random, bytes, nil)}
	}

	v := values{documents: s.Schema.Values(random, bytes, func() int { return s.drawSize(random) })}
	mean, _ := v.documentSizes()
	if mean < (1-tolerated)*float64(s.MinSize) || mean > (1+tolerated)*float64(s.MaxSize) {
		v.Doubt = fmt.Sprintf("The values of %s have %s bytes on average, which is as near to record-size as its types allow.",
			s.Schema.Name, units.Whole(int(math.Round(mean))))
	}
	return v
}

func (v *values) documentSizes() (mean float64, largest int) {
	total := 0
	for _, document := range v.documents {
		total += len(document)
		largest = max(largest, len(document))
	}
	return units.Ratio(total, len(v.documents)), largest
}

// SetSchemaID gives a pool's Avro values the id of their schema. It must come before any source is made.
func (p *Pool) SetSchemaID(id int) { p.documents = avro.WithID(p.documents, id) }

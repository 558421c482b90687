package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/twmb/avro/atype"
)

const day = 24 * time.Hour

// epoch begins the day of all timestamps. It is fixed, so that a seed always gives the same values.
var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// writeLogical writes a value that is valid for a logical type, or reports that it does not know the type.
func (w *writer) writeLogical(s *shape) bool {
	switch s.logical {
	case "date":
		w.long(epoch.Unix()/int64(day.Seconds()) - int64(w.skewed(3650)))
	case "time-millis":
		w.long(w.random.Int64N(day.Milliseconds()))
	case "time-micros":
		w.long(w.random.Int64N(day.Microseconds()))
	case "timestamp-millis", "local-timestamp-millis":
		w.long(w.instant().UnixMilli())
	case "timestamp-micros", "local-timestamp-micros":
		w.long(w.instant().UnixMicro())
	case "timestamp-nanos", "local-timestamp-nanos":
		w.long(w.instant().UnixNano())
	case "duration":
		for _, bound := range []int{12, 31, int(day.Milliseconds())} {
			w.out = binary.LittleEndian.AppendUint32(w.out, uint32(w.random.IntN(bound)))
		}
	case "uuid":
		w.uuid(s)
	case "decimal":
		w.decimal(s)
	case "big-decimal":
		w.bigDecimal()
	default:
		return false
	}
	return true
}

func (w *writer) instant() time.Time { return epoch.Add(time.Duration(w.random.Int64N(int64(day)))) }

// uuid writes a random one, of version 4.
func (w *writer) uuid(s *shape) {
	start := len(w.out)
	w.noise(16)

	id := w.out[start:]
	id[6] = id[6]&0x0f | 0x40
	id[8] = id[8]&0x3f | 0x80
	if s.kind == atype.Fixed {
		return
	}

	text := fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	w.out = append(w.out[:start], text...)
	w.countBefore(start, len(text))
}

// decimal writes an amount with at most four digits before its point, as a big-endian integer with a sign bit.
func (w *writer) decimal(s *shape) {
	const mostDigits = 18 // An int64 holds these.

	unscaled := w.random.Uint64N(uint64(math.Pow10(min(s.precision, s.scale+4, mostDigits))))
	size := s.size
	if s.kind == atype.Bytes {
		size = bits.Len64(unscaled)/8 + 1
		w.long(int64(size))
	}

	for place := size - 1; place >= 0; place-- {
		w.out = append(w.out, byte(unscaled>>(8*place)))
	}
}

// bigDecimal writes bytes that hold a decimal and then its scale.
func (w *writer) bigDecimal() {
	money := shape{kind: atype.Bytes, precision: 6, scale: 2}

	start := len(w.out)
	w.decimal(&money)
	w.long(int64(money.scale))
	w.countBefore(start, len(w.out)-start)
}

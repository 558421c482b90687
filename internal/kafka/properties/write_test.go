package properties_test

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/kperf/kperf/internal/kafka/properties"
)

func FuzzWhatIsWrittenReadsBack(f *testing.F) {
	f.Add("linger.ms", "5", "plain")
	f.Add("#a b=c:d\\", "  C:\\x\\u12 \\", "one\nacks=0\racks=1\\")
	f.Add("!é", "订单😀\n\t", "")

	f.Fuzz(func(t *testing.T, key, value, comment string) {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			t.Skip()
		}

		text := properties.Comment(comment) + "\n" + properties.Line(key, value) + "\n"
		got, err := properties.Parse("f", text)

		if want := []properties.Entry{{Key: key, Value: value, Line: 2}}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	})
}

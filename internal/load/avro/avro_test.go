package avro_test

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/linkedin/goavro/v2"
	twmb "github.com/twmb/avro"

	"github.com/kperf/kperf/internal/load/avro"
	"github.com/kperf/kperf/internal/problem"
)

func orderSchema(t testing.TB) string {
	text, err := os.ReadFile("testdata/order.avsc")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// valuesOf makes values of a size, or of their natural sizes if it is 0.
func valuesOf(t *testing.T, text string, total, size int, imports ...string) [][]byte {
	t.Helper()
	schema, err := avro.Parse("test.avsc", text)
	if len(imports) > 0 {
		schema, err = avro.ParseRegistered("subject test", text, imports)
	}
	if err != nil {
		t.Fatalf("%s: got %v, want a schema", text, err)
	}

	random := rand.New(rand.NewPCG(1, 2))
	if size == 0 {
		return schema.Values(random, total, nil)
	}
	return schema.Values(random, total, func() int { return size })
}

// decoded reads values with a library that has no part in making them.
func decoded(t *testing.T, text string, values [][]byte) (natives []any) {
	t.Helper()
	codec, err := goavro.NewCodec(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}

	for _, value := range values {
		native, rest, err := codec.NativeFromBinary(value[5:])
		if err != nil || len(rest) > 0 {
			t.Fatalf("%s: decoding %x: got error %v and %d bytes left, want neither", text, value, err, len(rest))
		}
		natives = append(natives, native)
	}
	return natives
}

func record(fields ...string) string {
	for i, field := range fields {
		fields[i] = fmt.Sprintf(`{"name":"f%d","type":%s}`, i, field)
	}
	return `{"type":"record","name":"R","fields":[` + strings.Join(fields, ",") + `]}`
}

func TestValuesAreValidAndVaried(t *testing.T) {
	text := orderSchema(t)
	orders := decoded(t, text, valuesOf(t, text, 100_000, 0))
	uuid := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

	seen := map[string]map[string]bool{}
	for _, native := range orders {
		order, _ := native.(map[string]any)
		total, _ := order["total"].(*big.Rat)
		tax, _ := order["tax"].(*big.Rat)
		placed, _ := order["placed"].(time.Time)
		slot, _ := order["slot"].(time.Duration)
		note, _ := order["note"].(map[string]any)

		for what, holds := range map[string]bool{
			"a UUID":                     uuid.MatchString(fmt.Sprint(order["id"])),
			"a total from 0 to 999.99":   total.Sign() >= 0 && total.Cmp(big.NewRat(1000, 1)) < 0,
			"a tax from 0 to 99.9":       tax.Sign() >= 0 && tax.Cmp(big.NewRat(100, 1)) < 0,
			"a timestamp in 2026":        placed.Year() == 2026,
			"a time of day":              slot >= 0 && slot < 24*time.Hour,
			"an address with an at sign": strings.Contains(fmt.Sprint(order["customerEmail"]), "@"),
		} {
			if !holds {
				t.Fatalf("got %v, want %s", order, what)
			}
		}

		order["branch"] = fmt.Sprint(note["string"] != nil, note["long"] != nil)
		for field, value := range order {
			if seen[field] == nil {
				seen[field] = map[string]bool{}
			}
			seen[field][fmt.Sprint(value)] = true
		}
	}

	few := map[string]int{"status": 3, "gift": 2, "branch": 3}
	for field, values := range seen {
		want, isFew := few[field]
		if !isFew {
			want = len(orders) / 3
		}
		if len(values) < want {
			t.Errorf("%s: got %d different values in %d, want at least %d", field, len(values), len(orders), want)
		}
	}
}

func TestValuesRepeatWithTheirSeedAndNameTheirSchema(t *testing.T) {
	values := valuesOf(t, orderSchema(t), 5000, 0)
	for i, value := range avro.WithID(values, 0x01020304) {
		if want := slices.Concat([]byte{0, 1, 2, 3, 4}, values[i][5:]); !bytes.Equal(value, want) {
			t.Fatalf("got %x, want %x", value, want)
		}
	}

	if again := valuesOf(t, orderSchema(t), 5000, 0); !slices.EqualFunc(values, again, bytes.Equal) {
		t.Error("got other values from the same seed, want the same")
	}
}

func TestBareBytesHaveNoLength(t *testing.T) {
	const samples = 200

	framed := 0
	values := valuesOf(t, `"bytes"`, 32*samples, 0)
	for _, value := range values {
		if int(value[5]) == 2*(len(value)-6) {
			framed++
		}
	}
	if framed > len(values)/10 {
		t.Errorf("values that start with their length: got %d of %d, want only those by chance", framed, len(values))
	}
}

func TestValuesStretchToASize(t *testing.T) {
	onlyNames := `{"type":"record","name":"R","fields":[{"name":"id","type":"string"},{"name":"city","type":"string"}]}`
	list := record(`"string"`, `["null","R"]`)
	schemas := []string{orderSchema(t), onlyNames, list, record(`["null","bytes"]`), `{"type":"map","values":"int"}`}

	for _, text := range schemas {
		for _, size := range []int{120, 1000, 20_000} {
			values := valuesOf(t, text, 50*size, size)
			decoded(t, text, values)

			mean := float64(len(slices.Concat(values...))) / float64(len(values))
			if math.Abs(mean/float64(size)-1) > 0.1 {
				t.Errorf("%.80s: got a mean of %.0f bytes, want within 10%% of %d", text, mean, size)
			}
		}
	}
}

func TestStretchedTextCompressesAsALanguageDoes(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	plain := slices.Concat(valuesOf(t, `"string"`, 100_000, 1000)...)

	if ratio := float64(len(plain)) / float64(len(encoder.EncodeAll(plain, nil))); ratio < 1.5 || ratio > 3.2 {
		t.Errorf("got a ratio of %.2f, want from 1.5 to 3.2", ratio)
	}
}

func TestImportsResolve(t *testing.T) {
	unit := `{"type":"enum","name":"a.Unit","symbols":["KG","LB"]}`
	amount := `{"type":"record","name":"a.Amount","fields":[{"name":"unit","type":%s},{"name":"n","type":"long"}]}`
	whole := record(fmt.Sprintf(amount, unit), `["null","a.Unit"]`)

	decoded(t, whole, valuesOf(t, record(`"a.Amount"`, `["null","a.Unit"]`), 2000, 0, unit, fmt.Sprintf(amount, `"Unit"`)))
}

// doubling returns a schema whose every value has two to the power of levels parts.
func doubling(levels int) string {
	text := `{"type":"record","name":"L0","fields":[]}`
	for i := 1; i <= levels; i++ {
		text = fmt.Sprintf(`{"type":"record","name":"L%d","fields":[{"name":"a","type":%s},{"name":"b","type":"L%d"}]}`, i, text, i-1)
	}
	return text
}

func TestCommentsAreSkippedOutsideStrings(t *testing.T) {
	const plain = `{"type":"int","doc":"\" http://a /* b */"}`

	schema, err := avro.Parse("test.avsc", "/* A \"licence\n */ // and more\r\n"+plain+" // the end")
	if err != nil || schema.Text != plain {
		t.Errorf("got %+v and %v, want the schema %s", schema, err, plain)
	}
}

func TestARegisteredSchemaMayHaveFaultsThatLeaveItsEncodingClear(t *testing.T) {
	const cents = `{"type":"bytes","logicalType":"decimal","precision":2}`

	faulty := record(`"string","default":null`, `{"type":"bytes","logicalType":"decimal","precision":"9"}`,
		`{"type":"enum","name":"my-db.E","symbols":["A-1"]}`, cents)
	sound := record(`"string"`, `"bytes"`, `{"type":"enum","name":"E","symbols":["A"]}`, cents)

	schema, err := avro.ParseRegistered("subject test", faulty, nil)
	if err != nil {
		t.Fatal(err)
	}

	got := schema.Values(rand.New(rand.NewPCG(1, 2)), 1000, nil)
	if want := valuesOf(t, sound, 1000, 0); !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("got %x, want the values of the sound schema, %x", got, want)
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	order := orderSchema(t)
	for _, test := range []struct{ text, want string }{
		{" \n", "test.avsc: it is empty"},
		{"{\n \"é\": \"record\",,", "test.avsc:2:16: "},
		{order[:100], "test.avsc:5:"},
		{`"int" "long"`, "test.avsc:1:7: "},
		{"/* é\n é */ {,", "test.avsc:2:8: "},
		{"\"int\"\n/* open", "test.avsc:2:1: "},
		{"{“type”: 1}", "test.avsc:1:2: an Avro schema is JSON, and this is not: invalid character U+201C"},
		{`{"type":"nonsense"}`, "nonsense"},
		{`{"type":"object"}`, "is a JSON Schema"},
		{`{"id":1,"schema":"\"int\""}`, "is a registry's answer"},
		{`{"protocol":"P"}`, "is an Avro protocol"},
		{`{"id":1}`, `has no "type"`},
		{`{"type":"record","name":"R","fields":[{"name":"a"}]}`, `field a: it needs a "type"`},
		{record(`["int",null]`), "field f0: a type is a name in quotes"},
		{record(`"string","default":null`), "field f0: invalid default"},
		{strings.Replace(order, `"scale": 2`, `"scale": "2"`, 1), "field total: a precision, a scale or a size is a whole number"},
		{strings.Replace(order, `"double"`, `"dubble"`, 1), `field lines.price: unknown type "dubble"`},
		{strings.Replace(order, `"PAID"`, `"NEW"`, 1), "field status: duplicate enum symbol"},
		{strings.Replace(order, `"default": null`, `"default": true`, 1), "field note: "},
		{strings.Replace(order, `["null", "Line"]`, `"Line"`, 1), "field lines.replaces never ends"},
		{record(`"int"`, `"R"`), "field f1 never ends"},
		{record(`[]`), "field f0 has no value"},
		{record(`["null",{"type":"fixed","name":"F","size":2000000000}]`), "field f0 is too large"},
		{doubling(80), "is too large"},
		{strings.Repeat(`{"type":"array","items":`, 5000) + `"int"` + strings.Repeat("}", 5000), "nests deeper"},
	} {
		_, err := avro.Parse("test.avsc", test.text)
		if !problem.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want bad input with %q", test.text, err, test.want)
		}
	}
}

func TestValuesThatCouldExplodeStaySmall(t *testing.T) {
	trees := `{"type":"array","items":"R"}`
	nested := strings.Repeat(`{"type":"array","items":`, 50) + `"null"` + strings.Repeat("}", 50)

	for _, text := range []string{record(slices.Repeat([]string{trees}, 30)...), nested, `{"type":"array","items":"null"}`} {
		for _, value := range slices.Concat(valuesOf(t, text, 10_000, 0), valuesOf(t, text, 10_000, 1000)) {
			if len(value) > 50_000 {
				t.Fatalf("%.60s: got a value of %d bytes, want at most 50,000", text, len(value))
			}
		}
	}
}

// inventor writes random schemas.
type inventor struct {
	*rand.Rand
	names   int
	records []string
}

func (v *inventor) name() string {
	v.names++
	return fmt.Sprintf("space%d.N%d", v.IntN(2), v.names)
}

func (v *inventor) schema(depth int) string {
	leaves := []string{
		`"boolean"`, `"int"`, `"long"`, `"float"`, `"double"`, `"string"`, `"bytes"`,
		`{"type":"long","logicalType":"timestamp-micros"}`, `{"type":"long","logicalType":"time-micros"}`,
		fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":1}`, 1+v.IntN(38)),
		fmt.Sprintf(`{"type":"fixed","name":%q,"size":%d}`, v.name(), 1+v.IntN(20)),
		fmt.Sprintf(`{"type":"enum","name":%q,"symbols":["A","B"]}`, v.name()),
	}

	switch kind := v.IntN(6); {
	case depth == 0 || kind == 0:
		return leaves[v.IntN(len(leaves))]
	case kind == 1:
		return `{"type":"array","items":` + v.schema(depth-1) + `}`
	case kind == 2:
		return `{"type":"map","values":` + v.schema(depth-1) + `}`
	case kind == 3 && len(v.records) > 0:
		return fmt.Sprintf(`[%q,"null",%s]`, v.records[v.IntN(len(v.records))], v.schema(0))
	}
	return v.record(depth)
}

func (v *inventor) record(depth int) string {
	name := v.name()
	v.records = append(v.records, name)

	var fields []string
	for i := range 1 + v.IntN(4) {
		ending := []string{"Id", "At", "Email", "Url", "Name", "Code", "Type", "Count", "Text"}[v.IntN(9)]
		fields = append(fields, fmt.Sprintf(`{"name":"f%d%s","type":%s}`, i, ending, v.schema(depth-1)))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func TestValuesOfRandomSchemasDecode(t *testing.T) {
	for seed := range uint64(100) {
		v := inventor{Rand: rand.New(rand.NewPCG(seed, 0))}
		text := v.record(3)

		size := 0
		if seed%4 == 0 {
			size = 1 + v.IntN(500)
		}
		decoded(t, text, valuesOf(t, text, 3000, size))
	}
}

// FuzzSchemas decodes with the parser's library, because goavro refuses some valid schemas and lacks the newer logical types.
func FuzzSchemas(f *testing.F) {
	f.Add(orderSchema(f))
	f.Add("/* a */ // b\n" + record(`{"type":"bytes","logicalType":"decimal","precision":"1"},"default":1`))
	f.Add(record(`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, `{"type":"bytes","logicalType":"big-decimal"}`,
		`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, `{"type":"long","logicalType":"local-timestamp-nanos"}`))
	f.Add(record(`{"type":"enum","name":"union","symbols":["A"]}`, `"union"`, `["null",{"type":"R"}]`))

	f.Fuzz(func(t *testing.T, text string) {
		if registered, err := avro.ParseRegistered("subject fuzz", text, nil); err == nil {
			registered.Values(rand.New(rand.NewPCG(1, 2)), 500, nil)
		}

		schema, err := avro.Parse("fuzz.avsc", text)
		if err != nil {
			return
		}

		reader, err := twmb.Parse(schema.Text, twmb.WithLaxNames(twmb.JavaNaming))
		if err != nil {
			t.Fatal(err)
		}
		if reader.Root().Type == "bytes" {
			return
		}

		for _, value := range schema.Values(rand.New(rand.NewPCG(1, 2)), 500, nil) {
			var native any
			if rest, err := reader.Decode(value[5:], &native); err != nil || len(rest) > 0 {
				t.Fatalf("decoding %x: got error %v and %d bytes left, want neither", value, err, len(rest))
			}
		}
	})
}

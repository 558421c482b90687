package apache

import (
	"strings"
	"testing"
	"time"
)

func TestTranslate(t *testing.T) {
	for line, want := range map[string]string{
		"/bin/kafka-producer-perf-test.sh --throughput -1 --producer-props a=b=c d=e --producer-props --producer.config=f " +
			"--payload-monotonic": "produce --format=apache --throughput -1 --command-property=a=b=c --command-property=d=e " +
			"--command-config=f --payload=index",
		"kafka-consumer-perf-test --broker-list h --messages=5 --threads 4 --new-consumer --socket-buffer-size 9": "consume --format=apache --bootstrap-server h --num-records=5 --command-property=receive.buffer.bytes=9",
		"kafka-e2e-latency.exe h t 5 all 10":                          "e2e --one-at-a-time --format=apache h t 5 all 10",
		"kperf produce --expect failed==0 --topic-config a=b -o x.md": "produce --expect failed==0 --topic-config a=b -o x.md",
		"kperf sweep --command-property a=b quickstart":               "sweep --command-property a=b quickstart",
	} {
		words := strings.Fields(line)
		if got, _, err := Translate(words[0], words[1:]); strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %v, %v, want %s", line, got, err, want)
		}
	}

	if _, _, err := Translate("kperf", []string{"consume", "--zookeeper", "z"}); err == nil ||
		!strings.Contains(err.Error(), "--bootstrap-server") {
		t.Errorf("got error %v, want one that names --bootstrap-server", err)
	}
}

func TestJavaDatePatterns(t *testing.T) {
	at := time.Date(2026, 3, 7, 0, 5, 9, 42e6, time.FixedZone("CET", 3600))
	for pattern, want := range map[string]string{
		DefaultDate: "2026-03-07 00:05:09:042", "yyyy-MM-dd'T'HH:mm:ssXXX": "2026-03-07T00:05:09+01:00",
		"EEE d MMM yy, h a 'o''clock' é": "Sat 7 Mar 26, 12 AM o'clock é",
	} {
		if format, err := ParseDateFormat(pattern); err != nil || format.Format(at) != want {
			t.Errorf("%s: got %q, %v, want %q", pattern, format.Format(at), err, want)
		}
	}
}

func FuzzQuotedDateTextStaysAsItIs(f *testing.F) {
	f.Add("yyyy 'at' HH")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseDateFormat(text) // must not panic
		format, err := ParseDateFormat("'x" + strings.ReplaceAll(text, "'", "''") + "x'")
		if err != nil || format.Format(time.Time{}) != "x"+text+"x" {
			t.Fatalf("got %q, %v, want %q", format.Format(time.Time{}), err, "x"+text+"x")
		}
	})
}

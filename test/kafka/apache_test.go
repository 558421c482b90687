//go:build kafka

package kafka

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/kafkatest"
)

var (
	digits = regexp.MustCompile(`\d+`)
	// Lines that come or not by timing, and Apache's notices, which kperf does not repeat.
	incidental = regexp.MustCompile(`max latency\.$|^In steady state|deprecated|^Topic .* does not exist|^\d\S+Z? .*(ERROR|WARN|INFO)|^$`)
	metricLine = regexp.MustCompile(`^([a-z-]+:[a-z-]+):\{client-id=([\w-]+)\} +: [\d.]+$`)
)

// shape returns output with each number's digits made alike, except for how many follow the point, and apart from it the metrics.
func shape(output string) (lines, metrics []string) {
	for _, line := range strings.Split(output, "\n") {
		if metric := metricLine.FindStringSubmatch(line); metric != nil {
			metrics = append(metrics, metric[1]+" "+metric[2])
		} else if !incidental.MatchString(line) && !strings.Contains(line, "{") {
			line = regexp.MustCompile(`\.\d+`).ReplaceAllStringFunc(line,
				func(fraction string) string { return "." + strings.Repeat("d", len(fraction)-1) })
			line = regexp.MustCompile(`\t.*`).ReplaceAllString(line, "\tlatency") // Java prints as many digits as it needs
			lines = append(lines, strings.Join(strings.Fields(digits.ReplaceAllString(line, "N")), " "))
		}
	}
	return lines, metrics
}

// both runs one command line through Apache's tool and through a link to kperf. TOOL in it stands for which.
func both(t *testing.T, class, script, line string, code int) (theirs, ours string) {
	t.Helper()
	link := filepath.Join(t.TempDir(), script)
	kafkatest.Must(t, os.Symlink(string(kperf), link))
	theirs = apache(t, class, strings.ReplaceAll(line, "TOOL", "apache")).Expect(0)
	ours = kafkatest.Command(t, link, strings.Fields(strings.ReplaceAll(line, "TOOL", "kperf"))...).Expect(code)
	theirLines, theirMetrics := shape(theirs)
	ourLines, ourMetrics := shape(ours)
	if !slices.Equal(theirLines, ourLines) || len(ourLines) == 0 || len(theirMetrics) > 0 != (len(ourMetrics) > 0) {
		t.Errorf("%s\nApache:\n%s\nkperf:\n%s", line, strings.Join(theirLines, "\n"), strings.Join(ourLines, "\n"))
	}

	for _, metric := range ourMetrics {
		if !slices.Contains(theirMetrics, metric) {
			t.Errorf("Apache's tool has no metric %s", metric)
		}
	}
	return theirs, ours
}

func TestTheProducerToolsAgree(t *testing.T) {
	config := kafkatest.WriteFile(t, "client.properties", "bootstrap.servers="+shared+"\nacks=1\n")
	payloads := kafkatest.WriteFile(t, "payloads", "alpha;;beta;gamma;")
	capitals := regexp.MustCompile(`[A-Z]`)
	for name, flags := range map[string]string{
		"old":       "--record-size 10 --producer.config " + config + " --producer-props linger.ms=1 compression.type=lz4 --print-metrics",
		"monotonic": "--payload-monotonic --key-distribution range --record-key-range 7 --warmup-records 50 --command-config " + config,
		"file":      "--payload-file " + payloads + " --payload-delimiter ; --transaction-duration-ms 200" + on,
		"random":    "--record-size 3 --key-distribution random --record-key-range 5 --random-seed 9 --reporting-interval 100" + on,
	} {
		_, err := admin(t, shared).CreateTopics(t.Context(), 3, 1, nil, name+"-apache", name+"-kperf")
		kafkatest.Must(t, err)
		theirs, ours := both(t, "ProducerPerformance", "kafka-producer-perf-test.sh",
			"--topic "+name+"-TOOL --num-records 300 --throughput 1000 "+flags, 0)

		summaries := regexp.MustCompile(`(?m)^(\d+ [a-z ]*)records sent.*99.9th`)
		count := func(output string) (counts string) {
			for _, found := range summaries.FindAllStringSubmatch(output, -1) {
				counts += found[1]
			}
			return counts
		}

		// Which records exist, and where those with keys went.
		content := func(topic string) map[string]bool {
			expectations := map[string]bool{}
			for _, r := range kafkatest.ReadAll(t, shared, topic, 300) {
				place := int32(-1)
				if r.Key != nil {
					place = r.Partition
				}
				expectations[fmt.Sprintf("%s %s %d", r.Key, capitals.ReplaceAll(r.Value, []byte("A")), place)] = true
			}
			return expectations
		}

		if a, b := content(name+"-apache"), content(name+"-kperf"); count(theirs) != count(ours) || !maps.Equal(a, b) {
			t.Errorf("%s: Apache sent %s as %v; kperf %s as %v", name, count(theirs), a, count(ours), b)
		}
	}
}

func TestTheConsumerToolsAgree(t *testing.T) {
	measure(t, "produce%s --topic read --num-records 2000 --record-size 100 --key-distribution range", on)
	for flags, code := range map[string]int{
		"--messages 2000 --print-metrics --fetch-size 50000 --socket-buffer-size 100000 --group TOOL": 0,
		"--num-records 3000 --timeout 8000 --hide-header --date-format HH:mm":                         1,
	} {
		totals := regexp.MustCompile(`(?m)^[^,]+, [^,]+, ([\d.]+), [\d.]+, (\d+), `)
		theirs, ours := both(t, "ConsumerPerformance", "kafka-consumer-perf-test", "--topic read "+flags+on, code)
		if a, b := totals.FindStringSubmatch(theirs), totals.FindStringSubmatch(ours); !slices.Equal(a[1:], b[1:]) {
			t.Errorf("Apache read %v, and kperf %v", a[1:], b[1:])
		}
	}

	detailed := func(process *kafkatest.Process) []string {
		lines, _ := shape(strings.ReplaceAll(process.Expect(0), "-", "")) // Apache's first row can have a negative time
		return slices.Compact(lines)
	}

	flags := "--topic read --num-records 2000 --show-detailed-stats --reporting-interval 1" + on
	if a, b := detailed(apache(t, "ConsumerPerformance", flags)),
		detailed(kperf.Command(t, "consume --format apache --throughput 4000 "+flags)); !slices.Equal(a, b) {
		t.Errorf("Apache: %q\nkperf: %q", a, b)
	}
}

func TestTheLatencyToolsAgree(t *testing.T) {
	both(t, "EndToEndLatency", "kafka-e2e-latency.sh", shared+" positional-TOOL 1100 1 50", 0)
	both(t, "EndToEndLatency", "kafka-e2e-latency",
		"--topic named-TOOL --num-records 20 --producer-acks all --record-size 50 --record-key-size 4 "+
			"--num-headers 2 --record-header-key-size 3 --record-header-size 5"+on, 0)
	theirs, ours := kafkatest.ReadAll(t, shared, "named-apache", 20)[0], kafkatest.ReadAll(t, shared, "named-kperf", 20)[0]
	if len(theirs.Key) != len(ours.Key) || len(theirs.Value) != len(ours.Value) || len(theirs.Headers)+1 != len(ours.Headers) ||
		len(theirs.Headers[1].Value) != len(ours.Headers[2].Value) {
		t.Errorf("Apache sent %+v, and kperf %+v", theirs, ours)
	}
}

func TestOtherClientsUseTheEmbeddedCluster(t *testing.T) {
	address, _ := kperf.Broker(t, "")
	writer := kafkatest.Command(t, "kcat", "-P", "-b", address, "-t", "mixed")
	writer.Stdin = strings.NewReader("one\ntwo\nthree\n")
	writer.Expect(0)
	apache(t, "ProducerPerformance",
		"--topic mixed --num-records 5000 --record-size 100 --throughput -1 --bootstrap-server "+address).Expect(0)
	if out := apache(t, "ConsumerPerformance",
		"--topic mixed --num-records 5003 --timeout 60000 --bootstrap-server "+address).Expect(0); !strings.Contains(out, ", 5003, ") {
		t.Error(out)
	}

	if out := kafkatest.Command(t, "kcat", "-b", address, "-G", "readers", "-o", "beginning", "-e", "-q",
		"mixed").Expect(0); strings.Count(out, "\n") != 5003 {
		t.Errorf("kcat read %d records", strings.Count(out, "\n"))
	}
}

const javaReader = `import java.nio.file.*; import java.util.*;
public class Read { public static void main(String[] arguments) throws Exception {
  for (String text : Files.readString(Path.of(arguments[0])).split("\0", -1)) {
    Properties read = new Properties(); TreeSet<String> pairs = new TreeSet<>();
    try { read.load(new java.io.StringReader(text)); } catch (IllegalArgumentException e) { System.out.println("bad"); continue; }
    read.forEach((k, v) -> { if (!k.equals("")) pairs.add(HexFormat.of().formatHex((k + "\0" + v).getBytes(java.nio.charset.StandardCharsets.UTF_8))); });
    System.out.println(String.join(" ", pairs));
} } }`

func TestPropertiesReadAsJavaReadsThem(t *testing.T) {
	pieces := []string{"a", "b.c", "é", " ", "  ", "\t", "\f", "=", ":", "#", "!", `\`, `\`, `\\`, "\n", "\n", "\r\n", "\r", `\u0041`, `\u00`, `\t`, `\n`, "${x}", `"`, "\\\n", "\\\r\n "}
	random, texts := rand.New(rand.NewPCG(11, 12)), make([]string, 20_000)
	for i := range texts {
		for range random.IntN(14) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}

	java := kafkatest.Command(t, "java", kafkatest.WriteFile(t, "Read.java", javaReader), kafkatest.WriteFile(t, "texts", strings.Join(texts, "\x00"))).Expect(0)
	answers := strings.Split(java, "\n")
	for i, text := range texts {
		entries, err := properties.Parse("f", text)
		last := map[string]string{}
		for _, e := range entries {
			last[e.Key] = hex.EncodeToString([]byte(e.Key + "\x00" + e.Value))
		}

		delete(last, "") // kperf ignores an empty key
		got := strings.Join(slices.Sorted(maps.Values(last)), " ")
		if err != nil {
			got = "bad"
		}
		if got != answers[i] {
			t.Fatalf("%q: Java reads %s, and kperf %s", text, answers[i], got)
		}
	}
}

package settings

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/units"
)

const (
	producerPackage = "org.apache.kafka.clients.producer."
	consumerPackage = "org.apache.kafka.clients.consumer."
	providerPackage = "org.apache.kafka.common.config.provider."

	declarations = "config.providers=file,env\n" +
		"config.providers.file.class=" + providerPackage + "FileConfigProvider\n" +
		"config.providers.env.class=" + providerPackage + "EnvVarConfigProvider\n"
)

// resolveFile resolves a run on a running cluster. The lines of its properties file start at line 2.
func resolveFile(t *testing.T, mode Mode, lines, pairs string) (*Config, error) {
	t.Helper()
	file := kafkatest.WriteFile(t, "client.properties", "bootstrap.servers=h:1\n"+lines)
	return resolve(mode, "topic=t num-records=1 command-config="+file+" "+pairs)
}

func mustResolveFile(t *testing.T, mode Mode, lines, pairs string) *Config {
	t.Helper()
	c, err := resolveFile(t, mode, lines, pairs)
	kafkatest.Must(t, err)
	return c
}

// wantNote checks that a warning holds a text, or that there is no warning if the text is empty.
func wantNote(t *testing.T, what string, c *Config, want string) {
	t.Helper()
	notes := fmt.Sprint(c.Notes)
	if want == "" && len(c.Notes) > 0 {
		t.Errorf("%s: got warnings %s, want none", what, notes)
	} else if !strings.Contains(notes, want) {
		t.Errorf("%s: got warnings %s, want one with %q", what, notes, want)
	}
}

func TestOnlyMinusOneIsNoLimit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"throughput", "max-throughput"} {
		for _, text := range []string{"-5", "-5MB/s", "-1MB/s", "-1k", "-0.5", "-0", "-60/min", "-5..10"} {
			if _, err := resolve(Produce, name+"="+text); err == nil {
				t.Errorf("%s=%s: got no error, want one", name, text)
			}
		}
		wantEqual(t, name+"=-1", mustResolve(t, Produce, name+"=-1").Effective[name], "max")
	}
}

func TestPropertiesTakeEffect(t *testing.T) {
	t.Parallel()
	const strategies = "partition.assignment.strategy="
	tests := []struct {
		mode                Mode
		lines, pairs        string
		setting, want, note string
	}{
		{Produce, "metadata.broker.list=rd:1", "", "bootstrap.servers", "rd:1", ""},
		{Produce, "request.required.acks=1", "", "acks", "1", ""},
		{Produce, "request.required.acks=1", "acks=0", "acks", "0", ""},
		{Produce, "acks=0", "request.required.acks=-1", "acks", "all", ""},
		{Produce, "queue.buffering.max.ms=0.5", "engine=client", "linger.ms", "500us", ""},
		{Produce, "compression.codec=lz4", "", "compression.type", "lz4", ""},
		{Produce, "message.max.bytes=2000000", "", "max.request.size", "2000000", ""},
		{Produce, "message.send.max.retries=3", "", "retries", "3", ""},
		{Produce, "message.timeout.ms=0", "", "delivery.timeout.ms", "2147483647", ""},
		{Produce, "topic.metadata.refresh.interval.ms=-1", "", "metadata.max.age.ms", "3600000", "the nearest"},
		{Produce, "queue.buffering.max.kbytes=64", "", "buffer.memory", "65536", ""},
		{Produce, "queue.buffering.max.kbytes=64", "buffer.memory=9999", "buffer.memory", "9999", "has no effect"},
		{Produce, "buffer.memory=9999", "queue.buffering.max.kbytes=64", "buffer.memory", "65536", ""},
		{Produce, "compression.codec=gzip\ncompression.level=12", "", "compression.gzip.level", "9", ""},
		{Produce, "compression.codec=zstd\ncompression.level=7", "", "compression.zstd.level", "7", ""},
		{Produce, "compression.codec=zstd\ncompression.level=-1", "", "compression.zstd.level", "3", ""},
		{Produce, "compression.codec=lz4\ncompression.level=0", "", "compression.lz4.level", "9", ""},
		{Produce, "batch.num.messages=5", "", "batch.size", "16384", "it is librdkafka's"},
		{Consume, "fetch.wait.max.ms=20", "", "fetch.max.wait.ms", "20", ""},
		{Consume, "fetch.message.max.bytes=5000", "", "max.partition.fetch.bytes", "5000", ""},
		{Consume, "message.max.bytes=1000", "", "fetch.min.bytes", "1", "is 1024"},

		{Produce, "max.in.flight=6", "", "enable.idempotence", "false", "Java's producer refuses that"},
		{Produce, "max.in.flight=6\nenable.idempotence=false", "", "enable.idempotence", "false", ""},
		{Produce, "max.in.flight=6\nacks=1", "", "enable.idempotence", "false", ""},

		{Produce, "partitioner.class=" + producerPackage + "RoundRobinPartitioner", "", "engine", "client", ""},
		{Produce, "partitioner.class=RoundRobinPartitioner", "engine=batch", "engine", "batch", ""},
		{Produce, "partitioner.rack.aware=true", "engine=batch client.rack=a", "engine", "client", "cannot follow partitioner.rack.aware"},
		{Produce, "partitioner.class=" + producerPackage + "internals.DefaultPartitioner", "", "engine", "batch", ""},
		{Produce, "partitioner.class=com.example.RoundRobinPartitioner", "", "partitioner.class", "", "cannot run Java code"},
		{Produce, "partitioner.class=", "", "engine", "batch", ""},
		{Produce, "partitioner=murmur2", "", "engine", "client", ""},
		{Produce, "partitioner.rack.aware=true\nclient.rack=a", "", "engine", "client", ""},
		{Produce, "partitioner.rack.aware=true", "", "engine", "batch", "has no effect"},
		{Produce, "client.rack=a", "", "client.rack", "", "has no effect"},
		{EndToEnd, "partitioner.rack.aware=true\nclient.rack=a", "", "client.rack", "a", "every rack"},

		{Produce, "value.serializer=org.apache.kafka.common.serialization.StringSerializer", "", "acks", "all", ""},
		{Produce, "interceptor.classes=\nmetric.reporters=org.apache.kafka.common.metrics.JmxReporter", "", "acks", "all", ""},
		{Produce, "value.serializer=com.example.Avro", "", "acks", "all", "value.serializer ("},

		{Consume, strategies + "range,roundrobin", "", "assignment-strategy", "range", ""},
		{Consume, strategies + consumerPackage + "CooperativeStickyAssignor", "", "assignment-strategy", "cooperative-sticky", ""},
		{Consume, strategies + "CooperativeStickyAssignor, RangeAssignor", "", "assignment-strategy", "sticky", ""},
		{Consume, strategies + "com.example.Own," + consumerPackage + "RoundRobinAssignor", "", "assignment-strategy", "round-robin",
			"its first assignor"},
		{Consume, strategies + "com.example.Own", "", "assignment-strategy", "range", "its first assignor"},

		{Consume, "group.protocol=CONSUMER", "", "group.remote.assignor", "uniform", ""},
		{Consume, "group.protocol=consumer\ngroup.remote.assignor=range", "", "group.remote.assignor", "range", ""},
		{Consume, "group.protocol=consumer\ngroup.remote.assignor=own", "", "group.remote.assignor", "uniform", "only for uniform"},
		{Consume, "group.protocol=consumer\ngroup.remote.assignor=uniform", "assignment-strategy=range", "assignment-strategy", "range",
			"has no effect"},
		{Consume, "group.remote.assignor=range", "", "group.remote.assignor", "", "has no effect"},

		{Consume, "auto.offset.reset=earliest", "", "from-latest", "", ""},
		{Consume, "auto.offset.reset=latest", "", "from-latest", "", "give --from-latest"},
		{Consume, "auto.offset.reset=latest", "from-latest=true", "from-latest", "true", ""},
		{Consume, "auto.offset.reset=none", "", "from-latest", "", "starts at the earliest"},
		{Consume, "auto.offset.reset=by_duration:PT1H", "", "from-latest", "", "starts at the earliest"},
		{Consume, "", "auto.offset.reset=largest", "from-latest", "true", ""},
		{Consume, "", "auto.offset.reset=earliest from-latest=true", "from-latest", "true", "has no effect"},
	}

	for _, test := range tests {
		what := strings.TrimSpace(test.lines + " " + test.pairs)
		c := mustResolveFile(t, test.mode, test.lines, test.pairs)
		name, err := Canonical(test.setting)
		kafkatest.Must(t, err)

		wantEqual(t, what, c.Effective[name], test.want)
		wantNote(t, what, c, test.note)
	}
}

func TestEachNameOfLibrdkafkasStandsForARow(t *testing.T) {
	t.Parallel()
	for alias, property := range Librdkafka {
		if row := byProperty[alias]; row == nil || row.Property != property {
			t.Errorf("%s: got row %v, want that of %s", alias, row, property)
		}
	}
}

func TestARunThatFillsItsTopicDoesNotSkipIt(t *testing.T) {
	t.Parallel()
	c := mustResolve(t, Consume, "auto.offset.reset=latest")
	wantEqual(t, "from-latest", c.FromLatest, false)
	wantNote(t, "auto.offset.reset", c, "has no effect")
}

func TestJavasLargestNumbersAreTaken(t *testing.T) {
	t.Parallel()
	for _, row := range Table {
		_, isNumber := units.Count(strings.TrimSuffix(row.Default, "ms"))
		hasRange := strings.HasSuffix(row.Property, ".level") || row.Property == "heartbeat.interval.ms"
		if row.Property == "" || isNumber != nil || hasRange {
			continue
		}

		for _, largest := range []int{math.MaxInt32, math.MaxInt64} {
			if _, err := resolve(EndToEnd, fmt.Sprintf("%s=%d", row.Property, largest)); err != nil {
				t.Errorf("%s=%d: got %v, want no error", row.Property, largest, err)
			}
			if _, err := Tidy(row.Name, fmt.Sprint(largest)); err != nil {
				t.Errorf("%s=%d on an axis: got %v, want no error", row.Property, largest, err)
			}
		}
	}
}

func TestNoBatchIsSizedBeyondWhatItCanHold(t *testing.T) {
	t.Parallel()
	for pairs, want := range map[string]int{
		"duration=1s": units.MiB,
		"duration=1s max.request.size=2147483647":    maxRecordBytes,
		"num-records=10 max.request.size=2147483647": units.MiB + 10*1200,
	} {
		wantEqual(t, pairs, mustResolve(t, Produce, "batch-size=2147483647 "+pairs).Client.Producer.BatchSize, want)
	}
}

func TestProvidersGiveAnyPropertyItsValue(t *testing.T) {
	t.Setenv("KPERF_PASSWORD", "hunter2")
	values := kafkatest.WriteFile(t, "v.properties", "level=1\nkilobytes=8\nbrokers=b:7\nprotocol=SASL_PLAINTEXT\n")
	c := mustResolveFile(t, Produce, declarations+strings.ReplaceAll(`acks=${file:V:level}
bootstrap.servers=${file:V:brokers}
queue.buffering.max.kbytes=${file:V:kilobytes}
client.id=app-${env:KPERF_PASSWORD}
security.protocol=${file:V:protocol}
sasl.mechanism=PLAIN
sasl.jaas.config=PlainLoginModule required username="me" password="${env:KPERF_PASSWORD}";
`, "V", values), "engine=client linger.ms=${file:"+values+":level}")
	kafkatest.Must(t, c.Load())

	wantEqual(t, "acks", c.Client.Producer.Acks, client.AcksLeader)
	wantEqual(t, "linger", c.Client.Producer.Linger, time.Millisecond)
	wantEqual(t, "buffer.memory", c.Client.Producer.BufferMemory, 8192)
	wantEqual(t, "brokers", fmt.Sprint(c.Client.Bootstrap), "[b:7]")
	wantEqual(t, "client id", c.Client.ID, "app-hunter2")
	wantEqual(t, "saved client id", c.Effective[ClientID], "app-${env:KPERF_PASSWORD}")
	wantNote(t, "providers", c, "")

	_, login, err := c.Client.Credentials.SASL.Authenticate(t.Context(), "b")
	kafkatest.Must(t, err)
	wantEqual(t, "login", string(login), "\x00me\x00hunter2")
}

func TestMistakesWithProvidersAreNamedAndShowNoValue(t *testing.T) {
	t.Setenv("KPERF_PASSWORD", "hunter2")
	const secret = "${env:KPERF_PASSWORD}"
	for lines, want := range map[string]string{
		"acks=" + secret:              ":5: acks: its config provider gives a value that is not valid",
		"security.protocol=" + secret: ":5: security.protocol: its config provider's value is not one of",
		"security.protocol=SSL\nssl.truststore.location=" + secret:              ":6: ssl.truststore.location: cannot read [hidden]",
		"acks=${env:KPERF_UNSET}":                                               ":5: acks: ${env:KPERF_UNSET} has no value: the environment variable is not set",
		"acks=${other:KPERF_PASSWORD}":                                          "needs its provider in config.providers",
		"sasl.password=${file:/gone:pw}":                                        ":5: sasl.password: ${file:/gone:pw} has no value: cannot read its file",
		"config.providers.env.class=com.example.Vault\nsasl.password=" + secret: "cannot run its provider's class",
	} {
		c, err := resolveFile(t, Produce, declarations+lines, "")
		if err == nil {
			err = c.Load()
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got error %s, want one with %q and no secret", lines, got, want)
		}
	}
}

func TestAReferenceWithNoValueStaysAsItIsWritten(t *testing.T) {
	t.Parallel()
	const reference = "${env:KPERF_UNSET}"
	for before, note := range map[string]string{"": "", declarations: "the environment variable is not set"} {
		c := mustResolveFile(t, Produce, before+"client.id="+reference, "")
		wantEqual(t, "client id", c.Client.ID, reference)
		wantNote(t, "client id", c, note)
	}
}

func TestAProvidersSecretsAreNeededOnlyToRun(t *testing.T) {
	t.Parallel()
	c := mustResolveFile(t, Produce, declarations+"sasl.password=${file:/gone:pw}", "")
	if err := c.Load(); err == nil {
		t.Error("loading: got no error, want one")
	}
}

package settings

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
)

func resolve(mode Mode, pairs string) (*Config, error) {
	given, err := FromMap(kafkatest.Settings(pairs))
	if err != nil {
		return nil, err
	}
	return Resolve(mode, given)
}

func mustResolve(t *testing.T, mode Mode, pairs string) *Config {
	t.Helper()
	c, err := resolve(mode, pairs)
	kafkatest.Must(t, err)
	return c
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEffectiveSettingsResolveToThemselves(t *testing.T) {
	for _, mode := range Modes {
		first := mustResolve(t, mode, "linger=1.5ms batch-size=16KiB record-size=100..2KB acks=-1 max-throughput=8Mbit/s")
		given, _ := FromMap(first.Effective)
		again, err := Resolve(mode, given)
		if err != nil {
			t.Errorf("%s: got error %v, want none", mode, err)
			continue
		}
		if !maps.Equal(first.Effective, again.Effective) {
			t.Errorf("%s: got settings %v, want %v", mode, again.Effective, first.Effective)
		}
	}
}

func TestEachSourceWinsOverTheWeakerOnes(t *testing.T) {
	file := kafkatest.WriteFile(t, "client.properties",
		"\ufeffbootstrap.servers = SASL_SSL://a:1, :2\r\nlinger.ms: 7 \r\nbatch.size 1000\r\nacks=0\r\nacks=1\r\nretries=3\r\n")
	c := mustResolve(t, Produce, "command-config="+file+" num-records=1 batch.size=2000 compression.type=gzip compression=lz4")

	p := c.Client.Producer
	wantEqual(t, "bootstrap addresses", fmt.Sprint(c.Client.Bootstrap), "[a:1 localhost:2]")
	wantEqual(t, "linger", p.Linger, 7*time.Millisecond)
	wantEqual(t, "batch size", p.BatchSize, 2000)
	wantEqual(t, "acks", p.Acks, "1")
	wantEqual(t, "codec", p.Codec, "lz4")
	wantEqual(t, "retries", p.Retries, 3)
	wantEqual(t, "idempotent", p.Idempotent, false)
}

func TestAnApplicationsTransactionalIDIsNotTaken(t *testing.T) {
	file := "num-records=1 command-config=" + kafkatest.WriteFile(t, "app.properties", "bootstrap.servers=h:1\ntransactional.id=app\n")
	fromFile := mustResolve(t, Produce, file).Client.Producer
	fromFlag := mustResolve(t, Produce, file+" transactional-id=app").Client.Producer

	if got := fromFile.TransactionalID; !strings.HasPrefix(got, "app-") {
		t.Errorf("transactional id from a file: got %q, want one that starts with app-", got)
	}
	wantEqual(t, "transaction duration", fromFile.TransactionDuration, 3*time.Second)
	wantEqual(t, "transactional id from a flag", fromFlag.TransactionalID, "app")
}

func TestAutoTakesTheBatchEngineOnlyWhereItIsFaithful(t *testing.T) {
	for pairs, want := range map[string]Engine{
		"": BatchEngine, "acks=0 record-size=1..9": BatchEngine, "throughput=5": ClientEngine, "max-throughput=5": ClientEngine,
		"compression=lz4":       ClientEngine,
		"key-distribution=zipf": ClientEngine, "transactional-id=t": ClientEngine, "payload-file=f": ClientEngine,
		"payload=index": ClientEngine,
	} {
		if got := mustResolve(t, Produce, pairs).Engine; got != want {
			t.Errorf("produce %s: got engine %s, want %s", pairs, got, want)
		}
	}

	for pairs, want := range map[string]Engine{"compression=lz4": BatchEngine, "processing-time=1ms": ClientEngine,
		"isolation.level=read_committed": ClientEngine} {
		if got := mustResolve(t, Consume, pairs).Engine; got != want {
			t.Errorf("consume %s: got engine %s, want %s", pairs, got, want)
		}
	}
}

func TestOnlyAClusterThatKperfStartsHasADefaultLength(t *testing.T) {
	c := mustResolve(t, Produce, "brokers=2")
	wantEqual(t, "default duration", c.Duration, 5*time.Second)
	wantEqual(t, "default warm-up", c.Warmup, time.Second)
	wantEqual(t, "replication on two brokers", c.Replication, 2)

	c = mustResolve(t, Produce, "num-records=5")
	wantEqual(t, "duration beside num-records", c.Duration, 0)
	wantEqual(t, "warm-up beside num-records", c.Warmup, 0)
}

func TestMistakesAreNamed(t *testing.T) {
	file := kafkatest.WriteFile(t, "client.properties", "# strict\nenable.idempotence=true\nbootstrap.servers=h:1\n")
	for pairs, want := range map[string]string{
		"lingr=5":                                           `did you mean "linger"`,
		"record-size=0 partitions=x":                        "2 problems",
		"bootstrap-server=":                                 "--bootstrap-server: the address is empty",
		"bootstrap-server=h:1":                              "--num-records or --duration",
		"throughput=0":                                      "--throughput: must be above 0",
		"replication-factor=4":                              "3 brokers",
		"record-size=2MB":                                   "max.request.size",
		"engine=batch transactional-id=t":                   "cannot do transactions",
		"consumers=2":                                       "does not apply to produce",
		"num-records=5 warmup-records=5":                    "--warmup-records",
		"topic=a/b":                                         "not a topic name",
		"topic-config.cleanup.policy=compact":               "--cluster kafka",
		"broker-config.num.io.threads=2":                    "--cluster kafka",
		"cluster=kafka broker-config.listeners=x":           "kperf sets listeners",
		"command-config=" + file + " duration=1s acks=1":    "--acks: enable.idempotence=true (" + file + ":2)",
		"command-config=" + kafkatest.WriteFile(t, "p", ""): "no bootstrap.servers",
	} {
		if _, err := resolve(Produce, pairs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", pairs, err, want)
		}
	}
}

func TestNoPropertyIsDroppedInSilenceAndNoSecretIsKept(t *testing.T) {
	file := kafkatest.WriteFile(t, "cloud.properties", `bootstrap.servers=h:1
security.protocol=SASL_SSL
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username='KEY' password='hunter2';
basic.auth.user.info=me:hunter2
Zm9vhunter2YmFy
lingr.ms=5
group.id=billing
fetch.min.bytes=5
linger.ms=100000
request.timeout.ms=5
`)
	c := mustResolve(t, Produce, "num-records=1 engine=client command-config="+file)
	err := c.Load()
	kafkatest.Must(t, err)
	notes := fmt.Sprint(c.Notes)
	for _, want := range []string{"basic.auth.user.info", "properties:6", `did you mean "linger.ms"`, "production group", "fetch.min.bytes",
		"is 1m", "is 100, the nearest"} {
		if got := strings.Count(notes, want); got != 1 {
			t.Errorf("warnings with %q: got %d, want 1, in %s", want, got, notes)
		}
	}
	if len(c.Notes) != 7 {
		t.Errorf("warnings: got %d, want 7, in %s", len(c.Notes), notes)
	}

	if all := notes + fmt.Sprint(c.Effective); strings.Contains(all, "hunter2") {
		t.Errorf("warnings and effective settings: got %s, want them without the secret", all)
	}
	wantEqual(t, "SASL mechanism", c.Client.Credentials.SASL.Name(), "PLAIN")
}

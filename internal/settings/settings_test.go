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

func TestEffectiveSettingsResolveToThemselves(t *testing.T) {
	for _, mode := range Modes {
		first := mustResolve(t, mode, "linger=1.5ms batch-size=16KiB record-size=100..2KB acks=-1 max-throughput=8Mbit/s")
		given, _ := FromMap(first.Effective)
		again, err := Resolve(mode, given)
		if err != nil || !maps.Equal(first.Effective, again.Effective) {
			t.Errorf("%s: %v", mode, err)
		}
	}
}

func TestEachSourceWinsOverTheWeakerOnes(t *testing.T) {
	file := kafkatest.WriteFile(t, "client.properties",
		"\ufeffbootstrap.servers = SASL_SSL://a:1, :2\r\nlinger.ms: 7 \r\nbatch.size 1000\r\nacks=0\r\nacks=1\r\nretries=3\r\n")
	c := mustResolve(t, Produce, "command-config="+file+" num-records=1 batch.size=2000 compression.type=gzip compression=lz4")
	if p := c.Client.Producer; fmt.Sprint(c.Client.Bootstrap) != "[a:1 localhost:2]" || p.Linger != 7*time.Millisecond ||
		p.BatchSize != 2000 ||
		p.Acks != "1" || p.Codec != "lz4" || p.Retries != 3 || p.Idempotent {
		t.Errorf("%v: %+v", c.Client.Bootstrap, p)
	}
}

func TestAnApplicationsTransactionalIDIsNotTaken(t *testing.T) {
	file := "num-records=1 command-config=" + kafkatest.WriteFile(t, "app.properties", "bootstrap.servers=h:1\ntransactional.id=app\n")
	fromFile := mustResolve(t, Produce, file).Client.Producer
	fromFlag := mustResolve(t, Produce, file+" transactional-id=app").Client.Producer
	if !strings.HasPrefix(fromFile.TransactionalID, "app-") || fromFile.TransactionDuration != 3*time.Second ||
		fromFlag.TransactionalID != "app" {
		t.Errorf("%q and %q", fromFile.TransactionalID, fromFlag.TransactionalID)
	}
}

func TestAutoTakesTheBatchEngineOnlyWhereItIsFaithful(t *testing.T) {
	for pairs, want := range map[string]Engine{
		"": BatchEngine, "acks=0 record-size=1..9": BatchEngine, "throughput=5": ClientEngine, "max-throughput=5": ClientEngine,
		"compression=lz4":       ClientEngine,
		"key-distribution=zipf": ClientEngine, "transactional-id=t": ClientEngine, "payload-file=f": ClientEngine,
		"payload=index": ClientEngine,
	} {
		if got := mustResolve(t, Produce, pairs).Engine; got != want {
			t.Errorf("produce %s: %s", pairs, got)
		}
	}
	for pairs, want := range map[string]Engine{"compression=lz4": BatchEngine, "processing-time=1ms": ClientEngine,
		"isolation.level=read_committed": ClientEngine} {
		if got := mustResolve(t, Consume, pairs).Engine; got != want {
			t.Errorf("consume %s: %s", pairs, got)
		}
	}
}

func TestOnlyAClusterThatKperfStartsHasADefaultLength(t *testing.T) {
	if c := mustResolve(t, Produce, "brokers=2"); c.Duration != 5*time.Second || c.Warmup != time.Second || c.Replication != 2 {
		t.Errorf("%v after %v, replication %d", c.Duration, c.Warmup, c.Replication)
	}
	if c := mustResolve(t, Produce, "num-records=5"); c.Duration != 0 || c.Warmup != 0 {
		t.Errorf("%v after %v", c.Duration, c.Warmup)
	}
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
		"topic-config.min.insync.replicas=2":                "--cluster kafka",
		"broker-config.num.io.threads=2":                    "--cluster kafka",
		"cluster=kafka broker-config.listeners=x":           "kperf sets listeners",
		"command-config=" + file + " duration=1s acks=1":    "--acks: enable.idempotence=true (" + file + ":2)",
		"command-config=" + kafkatest.WriteFile(t, "p", ""): "no bootstrap.servers",
	} {
		if _, err := resolve(Produce, pairs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", pairs, err)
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
	_, err := c.Load()
	kafkatest.Must(t, err)
	notes := fmt.Sprint(c.Notes)
	for _, want := range []string{"basic.auth.user.info", "properties:6", `did you mean "linger.ms"`, "production group", "fetch.min.bytes",
		"is 1m", "is 100, not 5"} {
		if strings.Count(notes, want) != 1 {
			t.Errorf("no single warning with %q in %s", want, notes)
		}
	}
	if all := notes + fmt.Sprint(c.Effective); len(c.Notes) != 7 || strings.Contains(all, "hunter2") ||
		c.Client.Credentials.SASL.Name() != "PLAIN" {
		t.Error(all)
	}
}

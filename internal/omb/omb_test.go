package omb

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/sweep"
)

const plainWorkload = `name: orders
topics: 1
partitionsPerTopic: 8
messageSize: 512
subscriptionsPerTopic: 1
consumerPerSubscription: 2
producersPerTopic: 3
producerRate: 4000
testDurationMinutes: 7
`

const driverHead = "name: Kafka\ndriverClass: " + kafkaDriver + "\nreplicationFactor: 2\n"

// changed returns the plain workload with some lines, separated by semicolons, in place of its own or after them.
func changed(lines string) string {
	text := plainWorkload
	for line := range strings.SplitSeq(lines, "; ") {
		key, _, _ := strings.Cut(line, ":")
		before, rest, found := strings.Cut(text, key+":")
		if !found || key == "" {
			text += line + "\n"
			continue
		}

		_, after, _ := strings.Cut(rest, "\n")
		text = before + line + "\n" + after
	}
	return text
}

// configs returns a driver whose first block starts on line 4. Each block is a key and its lines, separated by bars.
func configs(blocks ...string) string {
	text := driverHead
	for _, block := range blocks {
		key, lines, _ := strings.Cut(block, "|")
		text += key + ": |\n  " + strings.ReplaceAll(lines, "|", "\n  ") + "\n"
	}
	return text
}

func try(workload, driver string) (string, error) {
	if driver == "" {
		return Import(File{"w.yaml", []byte(workload)}, nil)
	}
	return Import(File{"w.yaml", []byte(workload)}, &File{"d.yaml", []byte(driver)})
}

func parsed(t *testing.T, text string) sweep.Experiment {
	t.Helper()
	scenario, err := sweep.Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatalf("got %v, want a scenario, from\n%s", err, text)
	}
	return scenario.Experiments[0]
}

// unwrapped joins the lines of each comment.
func unwrapped(text string) string { return strings.ReplaceAll(text, "\n#   ", " ") }

func TestAScenarioMeansWhatItsFilesDo(t *testing.T) {
	const random = "useRandomizedPayloads: true; randomBytesRatio: 0.7; "
	const oneInFlight = "producerConfig|enable.idempotence=true|max.in.flight.requests.per.connection=1"

	for _, c := range []struct {
		name, workload, driver string
		want                   string // settings as a run resolves them; an empty value is one that it must not have
		comment                string
	}{
		{"plain", "", "", "mode=e2e topics=1 partitions=8 producers=3 consumer-groups=1 consumers=2 record-size=512 throughput=4000 " +
			"warmup=1m duration=7m engine=client key-distribution=none per-topic=", "No --driver"},
		{"Java's defaults", "", "", "linger=0s acks=all enable.idempotence=true send.buffer.bytes=131072 receive.buffer.bytes=65536 " +
			"retry.backoff.max.ms=100 enable.auto.commit=true auto.commit.interval.ms=100", "commits after each poll"},
		{"topics", "topics: 10000; subscriptionsPerTopic: 3", "", "topics=10000 per-topic=true producers=3 consumer-groups=3 throughput=4000", ""},
		{"no warm-up", "warmupDurationMinutes: 0", "", "warmup=0s", ""},
		{"no end", "testDurationMinutes: 0", "", "duration=5s", "add --duration"},
		{"no subscriptions", "subscriptionsPerTopic: 0; producerRate: 10000000", "", "mode=produce consumers= engine=client", ""},
		{"no members", "consumerPerSubscription:", "", "consumers=1", "each group has one"},
		{"unthrottled", "producerRate: 10000000", "", "mode=e2e throughput=max", "--throughput 10000000"},
		{"search", "producerRate: 0", "", "mode=limit consumers=2 max-time=8m duration=5s warmup=", "search"},
		{"search with no end", "producerRate: 0; testDurationMinutes: 0", "", "mode=limit max-time=3m", "never ends"},
		// Each of 4 groups is 1 GiB behind: 2,097,152 records, which take 8.7 minutes at 4,000 a second.
		{"backlog", "consumerBacklogSizeGB: 4; subscriptionsPerTopic: 4", "", "backlog=1073741824 duration=16m warmup=", "9m is added"},
		{"keyed backlog", "consumerBacklogSizeGB: 1; keyDistributor: RANDOM_NANO; backlogDrainRatio: 0.9", "",
			"backlog=1082130432 key-distribution=random", "backlogDrainRatio is left out"},
		{"keys", "keyDistributor: KEY_ROUND_ROBIN", "", "key-distribution=range record-key-range=10000", "10 random characters"},
		{"randomized", random + "randomizedPayloadPoolSize: 20; payloadFile: x", "", "payload=random payload-zeros=0.3 payload-pool=20", ""},
		{"large pool", random + "randomizedPayloadPoolSize: 9000; messageSize: 65536", "", "payload-pool=4096", "holds 4096 values"},
		{"large records", "messageSize: 2000000", "", "max.request.size=2001000 topic-config.max.message.bytes=2001000", "make room"},
		{"missing payload", "payloadFile: no/such.data", "", "record-size=512 payload-pool=1 payload-file=", `"no/such.data" is not at hand`},

		{"driver", "", configs("topicConfig|min.insync.replicas=2", "producerConfig|acks=1|linger.ms = 20 |compression.type:zstd",
			"consumerConfig|max.partition.fetch.bytes=5000|isolation.level=read_committed"),
			"replication-factor=2 topic-config.min.insync.replicas=2 acks=1 linger=20ms compression=zstd fetch-size=5000 " +
				"isolation.level=read_committed enable.idempotence=false cluster=embedded", ""},
		{"address", "", configs("commonConfig|bootstrap.servers=a:1,b:2"), "bootstrap-server=", "--bootstrap-server a:1,b:2"},
		{"override", "", configs("commonConfig|linger.ms=1|fetch.min.bytes=2|retry.backoff.ms=7", "producerConfig|linger.ms=3",
			"consumerConfig|fetch.min.bytes=4"), "linger=3ms fetch.min.bytes=4 retry.backoff.ms=7 retry.backoff.max.ms=7", ""},
		{"two values", "", configs("commonConfig|request.timeout.ms=1000", "consumerConfig|request.timeout.ms=2000"),
			"request.timeout.ms=1000", "request.timeout.ms differs between producers and consumers, and kperf has one value for both: that of d.yaml:5"},
		{"wrong client", "", configs("producerConfig|fetch.min.bytes=9", "consumerConfig|acks=0"), "acks=all fetch.min.bytes=1",
			"acks (d.yaml:7) is left out"},
		{"not Java's", "", configs("producerConfig|compression.codec=gzip|transactional.id=x"), "compression=none transactional-id=", "librdkafka's"},
		{"misspelt", "", configs("producerConfig|# a comment|linger.mss=50"), "linger=0s", `linger.mss (d.yaml:6) is left out, as it is not a Kafka client property; did you mean "linger.ms"?`},
		{"own class", "", configs("producerConfig|partitioner.class=com.shop.ByRegion"), "", "partitioner.class (d.yaml:5) is ignored"},
		{"zone", "", configs("commonConfig|client.id=az={zone.id}"), "client.id=kperf", "fills in {zone.id}"},
		{"auto commit", "", configs("consumerConfig|enable.auto.commit=true"), "auto.commit.interval.ms=5000", ""},
		{"own commits", "", configs("consumerConfig|enable.auto.commit=false|auto.commit.interval.ms=9000"),
			"enable.auto.commit=true auto.commit.interval.ms=100", ""},
		{"one in flight", "", configs(oneInFlight), "engine=batch max.in.flight.requests.per.connection=1", ""},
		{"one in flight, many topics", "topics: 2", configs(oneInFlight), "engine=client", "max.in.flight.requests.per.connection is 5"},
		{"one in flight, a search", "producerRate: 0", configs(oneInFlight, "consumerConfig|client.rack=a"), "engine=client", ""},
		{"flush", "", configs("topicConfig|flush.messages=1"), "cluster=kafka topic-config.flush.messages=1", ""},
		{"many replicas", "", strings.Replace(driverHead, ": 2", ": 5\nreset: true", 1), "brokers=5 replication-factor=5", "reset is left out"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, err := try(changed(c.workload), c.driver)
			kafkatest.Must(t, err)

			e := parsed(t, text)
			config, err := settings.Draft{Mode: settings.Mode(e.Mode), Settings: e.Settings}.Resolve()
			kafkatest.Must(t, err)

			config.Effective["mode"] = string(e.Mode)
			for pair := range strings.FieldsSeq(c.want) {
				name, want, _ := strings.Cut(pair, "=")
				if got := config.Effective[name] + config.Effective[settings.CommandProperty+"."+name]; got != want {
					t.Errorf("%s: got %q, want %q", name, got, want)
				}
			}
			if !strings.Contains(unwrapped(text), c.comment) {
				t.Errorf("got\n%s\nwant a comment with %q", text, c.comment)
			}
		})
	}
}

func TestASearchIsNotTakenForAnUnthrottledRun(t *testing.T) {
	driver := configs("producerConfig|enable.idempotence=true|max.in.flight.requests.per.connection=1|linger.ms=1")

	for rate, want := range map[string]bool{"0": false, "10000000": true} {
		text, err := try(changed("producerRate: "+rate), driver)
		kafkatest.Must(t, err)
		if got := strings.Contains(unwrapped(text), "has no effect"); got != want {
			t.Errorf("rate %s: a comment says that linger has no effect: got %t, want %t", rate, got, want)
		}
	}
}

func TestAPayloadFileIsFoundAboveItsWorkloadAndSentWhole(t *testing.T) {
	top := t.TempDir()
	content := bytes.Repeat([]byte("a\n\x00\xff"), 128)
	kafkatest.Must(t, os.WriteFile(filepath.Join(top, "one #1.data"), content, 0o600))
	path := filepath.Join(top, "workloads", "w.yaml")

	text, err := Import(File{path, []byte(changed(`payloadFile: "one #1.data"`))}, nil)
	kafkatest.Must(t, err)
	config, err := settings.Draft{Mode: settings.EndToEnd, Settings: parsed(t, text).Settings}.Resolve()
	kafkatest.Must(t, err)
	kafkatest.Must(t, config.Load())

	if got := config.Pool.Source(0).Value(0, nil); !bytes.Equal(got, content) {
		t.Errorf("got the value %q, want the whole file", got)
	}

	_, err = Import(File{path, []byte(changed(`payloadFile: "one #1.data"; messageSize: 100`))}, nil)
	if want := "has 512 bytes, and messageSize is 100"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestNoSecretIsCopied(t *testing.T) {
	const login = `org.apache.kafka.common.security.plain.PlainLoginModule required`

	for _, driver := range []string{
		configs("commonConfig|security.protocol=SASL_SSL|sasl.jaas.config=" + login + ` username="u" password="hunter";`),
		configs("commonConfig|sasl.jaas.config=" + login + `|username="hunter"|password="hunter";`),
		configs("commonConfig|ssl.keystore.key=-----BEGIN|hunter.abc=|hunter"),
		configs("producerConfig|ssl.key.password=hunter", "consumerConfig|ssl.key.password hunter"),
		configs("commonConfig|bootstrap.servers=me:hunter@host:9092"),
		configs("commonConfig|bootstrap.servers=host:9092 sasl.password=hunter"),
		configs("commonConfig|schema.registry.url=https://me:hunter@host|basic.auth.user.info=me:hunter"),
		configs("commonConfig|vendor.api.key=hunter|vendor.setting=hunter|passwordhunter"),
		configs("commonConfig|client.id=shop ssl.key.password=hunter"),
		configs("producerConfig|receive.buffer.bytes=1", "consumerConfig|receive.buffer.bytes=me:hunter@host"),
		configs("commonConfig|linger.ms=5 token=hunter"),
		configs("topicConfig|tier.secret.key=hunter|tier.url=s3://me:hunter@bucket"),
		driverHead + "password=\"hunter\": x\n",
		"driverClass: x password=hunter\n",
	} {
		text, err := try(plainWorkload, driver)
		if err != nil {
			text = err.Error()
		}
		if strings.Contains(text, "hunter") {
			t.Errorf("got the secret in\n%s\nwant it left out of\n%s", text, driver)
		}
	}

	text, _ := try(plainWorkload, configs("commonConfig|security.protocol=SSL|ssl.key.password=hunter"))
	if want := "security.protocol and ssl.key.password. Put them in a Java properties file, and add --command-config"; !strings.Contains(unwrapped(text), want) {
		t.Errorf("got\n%s\nwant a comment with %q", text, want)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	workload := changed(`name: "a: b\nfaults: [1s run x] # \a\u2028"; payloadFile: "x\nmode: produce"`)
	text, err := try(workload, configs(`commonConfig|client.id=null`, `topicConfig|note=[a]\n- b`))
	kafkatest.Must(t, err)

	e := parsed(t, text)
	for _, c := range []struct{ got, want string }{
		{e.Name, "a: b\nfaults: [1s run x] # \a"},
		{string(e.Mode), "e2e"},
		{e.Settings[settings.ClientID], "null"},
		{e.Settings["topic-config.note"], "[a]\n- b"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestMistakesAreNamedWithTheirLines(t *testing.T) {
	for _, c := range []struct{ workload, driver, want string }{
		{changed("consumersPerSubscription: 1"), "", `w.yaml:10: unknown key "consumersPerSubscription"; did you mean "consumerPerSubscription"?`},
		{changed("topics: many"), "", "w.yaml:2: topics: "},
		{changed("topics: 1.5"), "", "w.yaml:2: topics: "},
		{changed("topics: [1]"), "", "w.yaml:2: topics needs one value"},
		{changed("topics: 0"), "", "w.yaml:2: topics must be at least 1"},
		{changed("messageSize:"), "", "w.yaml:1: messageSize is missing"},
		{changed("producerRate: -1"), "", "w.yaml:8: producerRate must be from 0"},
		{changed("producersPerTopic: 0"), "", "w.yaml:7: producersPerTopic must be at least 1"},
		{changed("messageSize: 2000000"), configs("producerConfig|max.request.size=1500000"), "w.yaml:4: a record of 2,000,000 bytes does not fit max.request.size"},
		{changed("keyDistributor: ZIPF"), "", "w.yaml:10: keyDistributor: "},
		{changed("randomBytesRatio: 50"), "", "w.yaml:10: randomBytesRatio must be from 0 to 1"},
		{changed("useRandomizedPayloads: true"), "", "randomizedPayloadPoolSize is missing"},
		{changed("consumerBacklogSizeGB: 1; producerRate: 0"), "", "w.yaml:10: a backlog cannot go with producerRate 0"},
		{changed("consumerBacklogSizeGB: 1; subscriptionsPerTopic: 0"), "", "w.yaml:10: a backlog needs"},
		{plainWorkload + "topics: 2\n", "", `w.yaml:10: "topics" is repeated`},

		{"# mine\nname: x\nmode: e2e\nsettings: {topics: 1}", "", "w.yaml:2: this is a kperf scenario"},
		{`{"kind": "run", "version": 1, "mode": "e2e", "settings": {}}`, "", "w.yaml:1: this is a kperf result"},
		{`{"workload": "w", "driver": "Kafka", "topics": 1, "messageSize": 1, "publishRate": [1]}`, "", "w.yaml:1: this is an OpenMessaging result"},
		{"name: x\nservices: {}", "", "w.yaml:1: this is not an OpenMessaging workload"},
		{driverHead, "", "w.yaml:1: this is an OpenMessaging driver, not"},
		{plainWorkload, plainWorkload, "d.yaml:1: this is an OpenMessaging workload, not"},

		{plainWorkload, "name: P\ndriverClass: a.PulsarDriver\nclient: {}", "d.yaml:2: a.PulsarDriver is a driver for another system"},
		{plainWorkload, "replicationFactor: 3", "d.yaml:1: driverClass is missing"},
		{plainWorkload, driverHead + "producerConfigs: x", `d.yaml:4: unknown key "producerConfigs"; did you mean "producerConfig"?`},
		{plainWorkload, driverHead + "producerConfig: {acks: 1}", "d.yaml:4: producerConfig needs one value"},
		{plainWorkload, driverHead + `producerConfig: "a.b=1\nacks=2"`, "d.yaml:4: acks: "},
		{plainWorkload, configs("producerConfig|acks=1||linger.ms=soon"), "d.yaml:7: linger: "},
		{plainWorkload, configs("producerConfig|acks=1|enable.idempotence=true"), "d.yaml:5: enable.idempotence=true (d.yaml:6) needs acks all"},
		{plainWorkload, configs("consumerConfig|enable.auto.commit=maybe"), "d.yaml:5: enable.auto.commit: "},
		{plainWorkload, configs(`commonConfig|a=1|b=c:\users`), `d.yaml:6: \u needs`},
	} {
		_, err := try(c.workload, c.driver)
		if !problem.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want bad input with %q", err, c.want)
		}
	}
}

func FuzzWhateverIsImportedIsAScenario(f *testing.F) {
	f.Add(plainWorkload, "")
	f.Add(changed("producerRate: 0; topics: 20000; keyDistributor: RANDOM_NANO"), configs("topicConfig|flush.ms=0|a.b=c"))
	f.Add(changed("consumerBacklogSizeGB: 2; useRandomizedPayloads: true; randomizedPayloadPoolSize: 5; randomBytesRatio: 0.5"),
		configs("commonConfig|bootstrap.servers=a:1|client.id=x", "producerConfig|acks=1|linger.ms=1", "consumerConfig|enable.auto.commit=true"))

	f.Fuzz(func(t *testing.T, workload, driver string) {
		text, err := try(workload, driver)
		if err != nil && !problem.Is(err) {
			t.Fatalf("got %v, want bad input", err)
		}
		if err == nil && parsed(t, text).Settings["bootstrap-server"] != "" {
			t.Errorf("got an address in\n%s\nwant none", text)
		}
	})
}

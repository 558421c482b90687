package settings

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

func property(name string, modes []Mode, standard string, parse parser) Row {
	return Row{Name: CommandProperty + "." + name, Property: name, Group: "Client", Modes: modes, Default: standard, parse: parse}
}

const forever = time.Duration(math.MaxInt32) * time.Millisecond

// clientProperties have Java's names, meanings and defaults. The bounds of a time are franz-go's; one outside is clamped.
var clientProperties = []Row{
	property("client.id", Modes, "kperf", optionalText(func(c *Config) *string { return &c.Client.ID })),
	property("request.timeout.ms", Modes, "30000",
		millis(func(c *Config) *time.Duration { return &c.Client.RequestTimeout }, 100*time.Millisecond, forever)),
	property("retry.backoff.ms", Modes, "100",
		millis(func(c *Config) *time.Duration { return &c.Client.RetryBackoff }, time.Millisecond, time.Hour)),
	property("retry.backoff.max.ms", Modes, "1000",
		millis(func(c *Config) *time.Duration { return &c.Client.RetryBackoffMax }, time.Millisecond, time.Hour)),
	property("metadata.max.age.ms", Modes, "300000",
		millis(func(c *Config) *time.Duration { return &c.Client.MetadataMaxAge }, 10*time.Millisecond, time.Hour)),
	property("connections.max.idle.ms", Modes, "540000",
		millis(func(c *Config) *time.Duration { return &c.Client.IdleTimeout }, 100*time.Millisecond, 15*time.Minute)),
	property("socket.connection.setup.timeout.ms", Modes, "10000",
		millis(func(c *Config) *time.Duration { return &c.Client.DialTimeout }, time.Millisecond, forever)),
	property("send.buffer.bytes", Modes, "-1", size(func(c *Config) *int { return &c.Client.SendBuffer }, -1, math.MaxInt32)),
	property("receive.buffer.bytes", Modes, "-1", size(func(c *Config) *int { return &c.Client.ReceiveBuffer }, -1, math.MaxInt32)),

	property("enable.idempotence", Modes, "", toggle(func(c *Config) *bool { return &c.Client.Producer.Idempotent })),
	property("max.request.size", Modes, "1048576",
		size(func(c *Config) *int { return &c.Client.Producer.MaxRequestSize }, 1024, units.GiB)),
	property("buffer.memory", Modes, "33554432", size(func(c *Config) *int { return &c.Client.Producer.BufferMemory }, 1, 1<<40)),
	property("max.in.flight.requests.per.connection", Modes, "5",
		count(func(c *Config) *int { return &c.Client.Producer.MaxInFlight }, 1, 1000)),
	property("retries", Modes, "2147483647", count(func(c *Config) *int { return &c.Client.Producer.Retries }, 0, math.MaxInt32)),
	property("delivery.timeout.ms", Modes, "120000",
		millis(func(c *Config) *time.Duration { return &c.Client.Producer.DeliveryTimeout }, time.Second, forever)),
	property("max.block.ms", Modes, "60000",
		millis(func(c *Config) *time.Duration { return &c.Client.Producer.MaxBlock }, time.Second, forever)),
	property("transaction.timeout.ms", producing, "60000",
		millis(func(c *Config) *time.Duration { return &c.Client.Producer.TransactionTimeout }, time.Millisecond, forever)),
	property("compression.gzip.level", Modes, "-1", count(func(c *Config) *int { return &c.Client.Producer.GzipLevel }, -1, 9)),
	property("compression.lz4.level", Modes, "9", count(func(c *Config) *int { return &c.Client.Producer.LZ4Level }, 1, 17)),
	property("compression.zstd.level", Modes, "3", count(func(c *Config) *int { return &c.Client.Producer.ZstdLevel }, -131072, 22)),
	property("partitioner.adaptive.partitioning.enable", Modes, "true",
		toggle(func(c *Config) *bool { return &c.Client.Producer.Adaptive })),
	property("partitioner.ignore.keys", Modes, "false", toggle(func(c *Config) *bool { return &c.Client.Producer.IgnoreKeys })),

	property("client.rack", consuming, "", optionalText(func(c *Config) *string { return &c.Client.Rack })),
	property("fetch.min.bytes", consuming, "1", size(func(c *Config) *int { return &c.Client.Consumer.FetchMinBytes }, 0, math.MaxInt32)),
	property("fetch.max.bytes", consuming, "52428800",
		size(func(c *Config) *int { return &c.Client.Consumer.FetchMaxBytes }, 1, units.GiB)),
	property("fetch.max.wait.ms", consuming, "500",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.FetchMaxWait }, 10*time.Millisecond, forever)),
	property("max.poll.records", consuming, "500",
		count(func(c *Config) *int { return &c.Client.Consumer.MaxPollRecords }, 1, math.MaxInt32)),
	property("max.poll.interval.ms", consuming, "300000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.MaxPollInterval }, 100*time.Millisecond, forever)),
	property("session.timeout.ms", consuming, "45000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.SessionTimeout }, 100*time.Millisecond, forever)),
	property("heartbeat.interval.ms", consuming, "3000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.Heartbeat }, time.Millisecond, forever)),
	property("enable.auto.commit", consuming, "true", toggle(func(c *Config) *bool { return &c.Client.Consumer.AutoCommit })),
	property("auto.commit.interval.ms", consuming, "5000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.CommitInterval }, time.Millisecond, forever)),
	property("check.crcs", consuming, "false", toggle(func(c *Config) *bool { return &c.Client.Consumer.CheckCRCs })),
	property("isolation.level", consuming, "read_uncommitted",
		choice(func(c *Config) *client.Isolation { return &c.Client.Consumer.Isolation }, client.ReadUncommitted, client.ReadCommitted)),
	property("group.protocol", consuming, "classic",
		choice(func(c *Config) *client.GroupProtocol { return &c.Client.Consumer.Protocol }, client.Classic, client.ServerSide)),
}

// securityProperties are read by package security, under Java's names and librdkafka's.
func securityProperties() (rows []Row) {
	const open = `security.protocol ssl.protocol ssl.enabled.protocols ssl.cipher.suites ssl.endpoint.identification.algorithm
		ssl.truststore.location ssl.truststore.type ssl.keystore.location ssl.keystore.type
		ssl.ca.location ssl.certificate.location ssl.key.location
		sasl.mechanism sasl.mechanisms sasl.login.callback.handler.class sasl.client.callback.handler.class
		sasl.kerberos.service.name sasl.kerberos.principal sasl.kerberos.keytab sasl.oauthbearer.scope`
	const secret = `ssl.truststore.password ssl.keystore.password ssl.key.password
		ssl.truststore.certificates ssl.keystore.key ssl.keystore.certificate.chain ssl.ca.pem ssl.certificate.pem ssl.key.pem
		sasl.jaas.config sasl.username sasl.password sasl.oauthbearer.token.endpoint.url
		sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.client.credentials.client.secret
		sasl.oauthbearer.client.id sasl.oauthbearer.client.secret`
	for _, name := range strings.Fields(open + " " + secret) {
		row := property(name, Modes, "", func(c *Config, text string) (string, error) {
			c.security[name] = text
			return text, nil
		})
		row.Group = "Security"
		row.secret = slices.Contains(strings.Fields(secret), name)
		rows = append(rows, row)
	}
	return rows
}

// Ignored maps the Java properties that kperf knows and does not honour to the reason.
var Ignored = ignored(map[string]string{
	"group.id group.instance.id": "it may name a production group; use --group",
	"auto.offset.reset":          "use --from-latest",
	"key.serializer value.serializer key.deserializer value.deserializer interceptor.classes partitioner.class " +
		"metric.reporters security.providers config.providers sasl.login.class ssl.engine.factory.class ssl.provider " +
		"ssl.keymanager.algorithm ssl.trustmanager.algorithm ssl.secure.random.implementation": "it names Java code",
	"reconnect.backoff.ms reconnect.backoff.max.ms":                                            "reconnects follow retry.backoff.ms",
	"metrics.num.samples metrics.recording.level metrics.sample.window.ms enable.metrics.push": "kperf keeps its own metrics",
	"client.dns.lookup": "every address of a name is always tried",
	"allow.auto.create.topics exclude.internal.topics default.api.timeout.ms metadata.max.idle.ms metadata.recovery.strategy " +
		"partitioner.availability.timeout.ms socket.connection.setup.timeout.max.ms group.remote.assignor " +
		"sasl.kerberos.kinit.cmd sasl.login.connect.timeout.ms sasl.login.read.timeout.ms sasl.oauthbearer.method " +
		"sasl.login.refresh.window.factor sasl.login.refresh.buffer.seconds": "kperf's client has no such setting",
})

func ignored(reasons map[string]string) map[string]string {
	byProperty := map[string]string{}
	for names, reason := range reasons {
		for _, name := range strings.Fields(names) {
			byProperty[name] = reason
		}
	}
	return byProperty
}

// noteUnhonoured warns of a client property that has no row.
func (c *Config) noteUnhonoured(name, where string) {
	if reason, ok := Ignored[name]; ok {
		c.note(warning.PropertyIgnored, "%s (%s) is ignored: %s.", name, where, reason)
		return
	}

	var known []string
	for _, row := range Table {
		known = append(known, row.Property)
	}

	// A line that lost its continuation is read as a key, and may be a piece of a secret.
	if !plainKey.MatchString(name) {
		c.note(warning.PropertyUnknown, "%s is not a client property, so it is ignored; does the line before it lack a backslash?", where)
		return
	}

	c.note(warning.PropertyUnknown, "%s (%s) is not a Kafka client property, so it is ignored%s", name, where,
		cmp.Or(problem.Suggest(name, known), "."))
}

package settings

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/kperf/kperf/internal/warning"
)

// Ignored maps the client properties that kperf knows and does not honour to the reason.
var Ignored = ignored([]struct{ reason, names string }{
	{"it may name a production group; use --group", `group.id`},
	{"kperf's consumers are dynamic members, so that they leave their group when a run ends", `group.instance.id`},
	{"kperf makes the bytes of its records itself, as Apache's tools do",
		`key.serializer value.serializer key.deserializer value.deserializer`},
	{"it is for the serializer of a schema registry",
		`auto.register.schemas use.latest.version specific.avro.reader normalize.schemas`},
	{"kperf looks under TOPIC-value, or else the subject that --subject names", `value.subject.name.strategy key.subject.name.strategy`},
	{"it names Java code",
		`interceptor.classes metric.reporters security.providers sasl.login.class ssl.engine.factory.class
		sasl.oauthbearer.jwt.validator.class`},
	{"it chooses a part of Java's TLS, and kperf uses Go's",
		`ssl.provider ssl.keymanager.algorithm ssl.trustmanager.algorithm ssl.secure.random.implementation`},
	{"reconnects follow retry.backoff.ms", `reconnect.backoff.ms reconnect.backoff.max.ms`},
	{"kperf keeps its own metrics",
		`metrics.num.samples metrics.recording.level metrics.sample.window.ms enable.metrics.push
		auto.include.jmx.reporter`},
	{"every address of a name is always tried", `client.dns.lookup`},
	{"kperf creates a missing topic itself", `allow.auto.create.topics`},
	{"kperf talks only to brokers", `bootstrap.controllers`},
	{"a member of a share group accepts each record once it has processed it, which is what both modes come to",
		`share.acknowledgement.mode`},
	{"kperf renews a login when the broker or the token asks for it",
		`sasl.kerberos.kinit.cmd sasl.kerberos.min.time.before.relogin sasl.kerberos.ticket.renew.jitter
		sasl.kerberos.ticket.renew.window.factor sasl.login.refresh.buffer.seconds sasl.login.refresh.min.period.seconds
		sasl.login.refresh.window.factor sasl.login.refresh.window.jitter`},
	{"it is for checking tokens, which the broker does",
		`sasl.oauthbearer.allow.unverified.audience sasl.oauthbearer.allow.unverified.issuer
		sasl.oauthbearer.clock.skew.seconds sasl.oauthbearer.expected.audience sasl.oauthbearer.expected.issuer
		sasl.oauthbearer.jwks.endpoint.url sasl.oauthbearer.jwks.endpoint.refresh.ms
		sasl.oauthbearer.jwks.endpoint.retry.backoff.ms sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms
		sasl.oauthbearer.scope.claim.name sasl.oauthbearer.sub.claim.name`},
	{"kperf's client has no such setting",
		`bootstrap.resolve.timeout.ms buffer.memory.allocation.strategy default.api.timeout.ms exclude.internal.topics
		internal.leave.group.on.close internal.throw.on.fetch.stable.offset.unsupported metadata.cluster.check.enable
		metadata.max.idle.ms metadata.recovery.strategy metadata.recovery.rebootstrap.trigger.ms
		partitioner.availability.timeout.ms socket.connection.setup.timeout.max.ms transaction.two.phase.commit.enable
		sasl.login.connect.timeout.ms sasl.login.read.timeout.ms sasl.login.retry.backoff.ms
		sasl.login.retry.backoff.max.ms`},
	{"it is librdkafka's, and Java's client has nothing like it", librdkafkaOnly},
})

// ignored leaves out the properties that have a row.
func ignored(lists []struct{ reason, names string }) map[string]string {
	reasons := map[string]string{}
	for _, list := range lists {
		for name := range strings.FieldsSeq(list.names) {
			if byProperty[name] == nil {
				reasons[name] = list.reason
			}
		}
	}
	return reasons
}

// KnownProperty reports whether a key is that of a client property, honoured or not.
func KnownProperty(key string) bool {
	return byProperty[key] != nil || Ignored[key] != "" || providerSetting.MatchString(key)
}

var (
	classProperty = regexp.MustCompile(`^((key|value)\.(de)?serializer|interceptor\.classes|metric\.reporters)$`)
	// kafkasClass matches no class, or one of Kafka's that leaves the load of a perf tool as it is.
	kafkasClass = regexp.MustCompile(`^(org\.apache\.kafka\.common\.(serialization\.\w+|metrics\.JmxReporter))?$`)
)

// noteUnhonoured warns of a client property that has no row, unless the load is what it would be in Java.
func (c *Config) noteUnhonoured(key string, value Value) {
	where := strings.TrimSuffix(strings.TrimSpace(value.Where), " "+key)

	switch {
	case providerSetting.MatchString(key):
	case classProperty.MatchString(key) && kafkasClass.MatchString(strings.TrimSpace(value.Text)):
	case Ignored[key] != "":
		c.note(warning.PropertyIgnored, "%s (%s) is ignored: %s.", key, where, Ignored[key])
	case ofProvider(key):
		c.note(warning.PropertyIgnored, "%s (%s) is ignored: Kafka's own config providers have no such setting.", key, where)
	case veiled(key):
		c.note(warning.PropertyUnknown, "%s has a key that is not a client property, so it is ignored. "+
			"It is not shown, as it may hold a secret; is an equals sign, a quote or a backslash missing?", where)
	default:
		c.note(warning.PropertyUnknown, "%s (%s) is not a Kafka client property, so it is ignored%s", key, where,
			cmp.Or(suggestProperty(key), "."))
	}
}

//go:build kafka

package kafka

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// try runs kperf with a properties file that Windows saved, checks that no secret got out, and returns all that it printed.
// In the file, @NAME@ stands for a file's content on continuation lines.
func (s *secured) try(t *testing.T, code int, listener, properties, line string) string {
	t.Helper()
	properties = regexp.MustCompile(`@([\w.]+)@`).ReplaceAllStringFunc(properties, func(name string) string {
		data, err := os.ReadFile(filepath.Join(s.dir, strings.Trim(name, "@")))
		kafkatest.Must(t, err)
		return strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", " \\\n  ")
	})

	address := listener
	if !strings.Contains(listener, ":") {
		address = s.address(listener)
	}

	text := strings.NewReplacer("SECRET", secret, "\n", "\r\n").Replace("\ufeffbootstrap.servers=" + address + "\n" + properties + "\n")
	page := filepath.Join(t.TempDir(), "page.html")
	process := kperf.Command(t, line, "--command-config", kafkatest.WriteFile(t, "client.properties", text), "-o", page)
	process.Dir = s.dir
	process.Expect(code)
	saved, _ := os.ReadFile(page) // there is none after a failure
	printed := process.Out.String() + process.Err.String()
	if all := printed + string(saved); strings.Contains(all, secret) || strings.Contains(all, "PRIVATE KEY") {
		t.Errorf("a secret got out:\n%s", printed)
	}
	return strings.Join(strings.Fields(printed), " ")
}

const (
	trusting = "security.protocol=SSL\nssl.ca.location=ca.pem\n"
	login    = "security.protocol=SASL_SSL\nssl.truststore.location=trust.jks\n"
	kerberos = "security.protocol=SASL_PLAINTEXT\nsasl.kerberos.service.name=kafka\nsasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required "
	limited  = login + "sasl.mechanism=PLAIN\nsasl.username=limited\nsasl.password=SECRET"
	bearer   = login + "sasl.mechanism=OAUTHBEARER\n"
	unsigned = bearer + "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
	tenSent  = "produce --num-records 10"
)

func TestSecuredListeners(t *testing.T) {
	s := startSecured(t)
	root := admin(t, s.address("PLAINTEXT"))
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		_, err := root.AlterUserSCRAMs(t.Context(), nil,
			[]kadm.UpsertSCRAM{{User: "alice", Mechanism: mechanism, Iterations: 4096, Password: secret}})
		kafkatest.Must(t, err)
	}
	oauth := bearer + "sasl.oauthbearer.token.endpoint.url=" + s.tokenURL + "\n"

	t.Run("connect", func(t *testing.T) {
		for listener, files := range map[string][]string{
			"TLS": {
				trusting,
				"security.protocol=SSL\nenable.ssl.certificate.verification=false",
				"security.protocol=SSL\nssl.truststore.location=trust.jks\nssl.truststore.password=SECRET\nssl.protocol=TLSv1.2",
				"security.protocol=SSL\nssl.truststore.location=really-pkcs12.jks\nssl.truststore.password=SECRET",
				"security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.certificates=@ca.pem@",
			},
			"MUTUAL": {
				trusting + "ssl.keystore.location=client.jks\nssl.keystore.password=SECRET\nssl.key.password=SECRET-key",
				trusting + "ssl.keystore.location=client.p12\nssl.keystore.password=SECRET",
				trusting + "ssl.keystore.location=keytool.p12\nssl.keystore.password=SECRET",
				trusting + "ssl.keystore.location=both.pem\nssl.key.password=SECRET",
				trusting + "ssl.keystore.key=@pbes2.key@\nssl.key.password=SECRET\nssl.keystore.certificate.chain=@client.pem@",
				trusting + "ssl.key.location=legacy.key\nssl.key.password=SECRET\nssl.certificate.location=client.pem",
			},
			"LOGIN": {
				login + "sasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required " +
					"\\\n username='alice' \\\n password='SECRET;=//';",
				login + "sasl.mechanisms=SCRAM-SHA-256\nsasl.username=alice\nsasl.password=SECRET",
				oauth + "sasl.oauthbearer.client.credentials.client.id=app\nsasl.oauthbearer.client.credentials.client.secret=SECRET\nsasl.oauthbearer.scope=kafka",
				bearer + "sasl.oauthbearer.token.endpoint.url=file:" + kafkatest.WriteFile(t, "token", unsignedToken(3600)+"\n"),
				bearer + "enable.sasl.oauthbearer.unsecure.jwt=true\nsasl.oauthbearer.config=principal=alice scope=a,b",
				unsigned + `unsecuredLoginStringClaim_sub="alice" unsecuredLoginListClaim_scope=",a,b";`,
			},
			"KERBEROS": {kerberos + `useKeyTab=true storeKey=true keyTab="alice.keytab" principal="alice@KPERF.TEST";`,
				kerberos + `useTicketCache=true ticketCache="alice.cache";`},
		} {
			for _, file := range files {
				// It writes its records first, and reads them over a connection that it took over from franz-go.
				if out := s.try(t, 0, listener, file, "consume --num-records 10 --timeout 60s"); strings.Contains(out, "[property-") {
					t.Errorf("%s: %s", file, out)
				}
			}
		}
		t.Setenv("KAFKA_OPTS", "-Xmx1g -Djava.security.auth.login.config="+kafkatest.WriteFile(t, "jaas.conf",
			"KafkaClient {\r\n org.apache.kafka.common.security.scram.ScramLoginModule required\r\n username=\"alice\"\r\n password=\""+
				secret+"\";\r\n};"))
		s.try(t, 0, "LOGIN", login+"sasl.mechanism=SCRAM-SHA-512", "e2e --num-records 10 --timeout 60s")
	})

	t.Run("the realm is in a folder that krb5.conf includes", func(t *testing.T) {
		realm, err := os.ReadFile(os.Getenv("KRB5_CONFIG"))
		kafkatest.Must(t, err)

		folder := filepath.Dir(kafkatest.WriteFile(t, "realm.conf", string(realm)))
		t.Setenv("KRB5_CONFIG", kafkatest.WriteFile(t, "krb5.conf", "includedir "+folder+
			"\n[libdefaults]\ndns_canonicalize_hostname = fallback\npermitted_enctypes = DEFAULT -rc4\n[realms]\n"))
		s.try(t, 0, "KERBEROS", kerberos+`useKeyTab=true keyTab="alice.keytab" principal="alice";`, tenSent)
	})

	t.Run("tokens are refreshed", func(t *testing.T) {
		before := s.tokens.Load()
		s.try(t, 0, "LOGIN", oauth+`sasl.jaas.config=x.OAuthBearerLoginModule required clientId="app" clientSecret="SECRET" scope="kafka" extension_pool="a";`, "produce --duration 8s --throughput 50")
		if issued := s.tokens.Load() - before; issued < 3 {
			t.Errorf("%d tokens were issued", issued)
		}
		// The broker ends a login after three seconds, and these take longer.
		app := oauth + "sasl.oauthbearer.client.id=app\nsasl.oauthbearer.client.secret=SECRET\nsasl.oauthbearer.scope=kafka"
		s.try(t, 0, "LOGIN", app, "consume --num-records 800 --throughput 100 --fetch-size 1000 --timeout 60s")
		s.try(t, 0, "LOGIN", app, "produce --engine batch --num-records 500 --throughput 100 --command-property retries=1")
	})

	t.Run("failures name their step", func(t *testing.T) {
		for _, c := range []struct {
			code                   int
			listener, file, reason string
		}{
			{1, "TLS", "", "expects TLS"},
			{1, "PLAINTEXT", trusting, "does not answer in TLS"},
			{1, "TLS", "security.protocol=SSL", "unknown authority"},
			{1, strings.Replace(s.address("TLS"), "localhost", "127.0.0.1", 1), trusting, "wrong host name"},
			{1, "MUTUAL", trusting, "client certificate"},
			{1, "KERBEROS", "", "may want SASL"},
			{1, "LOGIN", limited + "-wrong", "bad credentials: the broker refused the login (Authentication failed: Invalid username or password)"},
			{1, "LOGIN", unsigned + `unsecuredLoginStringClaim_sub=alice unsecuredLoginLifetimeSeconds="-60";`, "invalid_token"},
			{1, "LOGIN", login + "sasl.mechanism=SCRAM-SHA-512\nsasl.username=alice\nsasl.password=SECRET-wrong", "bad credentials"},
			{1, "LOGIN", oauth + `sasl.jaas.config=m required clientId=app clientSecret="SECRET-wrong";`, "HTTP 401"},
			{1, "KERBEROS", strings.Replace(limited, "SASL_SSL", "SASL_PLAINTEXT", 1), "does not offer PLAIN"},
			{1, "LOGIN", limited, "No permission"},
			{1, "ASTRAY", "", "advertised.listeners"},
			{2, "MUTUAL", trusting + "ssl.keystore.location=client.p12\nssl.keystore.password=SECRET-wrong", "password is wrong"},
			{2, "MUTUAL", trusting + "ssl.keystore.location=client.jks\nssl.keystore.password=SECRET", "ssl.key.password"},
			{2, "MUTUAL", trusting + "ssl.keystore.location=both.pem\nssl.key.password=SECRET-wrong", "ssl.key.password"},
		} {
			if out := s.try(t, c.code, c.listener, c.file, tenSent); !strings.Contains(out, c.reason) {
				t.Errorf("want %q in: %s", c.reason, out)
			}
		}
	})

	t.Run("one topic and one group prefix are enough", func(t *testing.T) {
		_, err := root.CreateTopic(t.Context(), 2, 1, nil, "mine")
		kafkatest.Must(t, err)
		for _, acl := range []*kadm.ACLBuilder{
			kadm.NewACLs().Topics("mine").ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpRead, kadm.OpWrite),
			kadm.NewACLs().Groups("team").ResourcePatternType(kadm.ACLPatternPrefixed).Operations(kadm.OpRead),
		} {
			_, err := root.CreateACLs(t.Context(), acl.Allow("User:limited").AllowHosts("*"))
			kafkatest.Must(t, err)
		}
		for _, line := range []string{
			"produce --num-records 100", "produce --num-records 100 --acks 0", "consume --num-records 200 --group team --consumer-groups 2",
			"e2e --num-records 100 --group team",
			"sweep --mode e2e --vary acks=1,all --runs 1 --num-records 10 --group team",
			"limit --max-throughput 100 --duration 1s --confirm 1s",
		} {
			s.try(t, 0, "LOGIN", limited, line+" --topic mine")
		}
		if out := s.try(t, 0, "LOGIN", limited, "inspect --topic mine --window 10ms"); !strings.Contains(out, "may not read") ||
			!strings.Contains(out, "latest batches") {
			t.Error(out)
		}
		if out := s.try(t, 1, "LOGIN", limited, "consume --topic mine --num-records 1"); !strings.Contains(out, "no permission") {
			t.Error(out)
		}
	})

	t.Run("a dropped, a doubled and a swapped record are caught", func(t *testing.T) {
		for want, fault := range kafkatest.Faults {
			s.fault.Store(&fault)
			process := kperf.Command(t,
				"e2e --num-records 3000 --acks 1 --record-size 100 --format json --bootstrap-server "+s.address("PROXY"))
			if e := kafkatest.Decode[perf.Result](t, process.Expect(int(want[0]))).EndToEnd; [3]int64{e.Lost, e.Duplicated,
				e.Reordered} != want {
				t.Errorf("want %v, got %+v", want, e)
			}
		}
	})
}

//go:build kafka

package kafka

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafkatest"
)

// secret is every password here, so that one search finds any leak.
const secret = "hunter2-s3cret"

// secured is one broker with a listener of each kind, its key stores, a Kerberos realm and a token server.
type secured struct {
	dir      string
	ports    map[string]int // by listener
	tokenURL string
	tokens   atomic.Int64 // issued
	fault    atomic.Pointer[func([]kmsg.Record) []kmsg.Record]
}

func (s *secured) address(listener string) string { return fmt.Sprint("localhost:", s.ports[listener]) }

func (s *secured) shell(t *testing.T, script string) {
	t.Helper()
	process := kafkatest.Command(t, "bash", "-euc", strings.ReplaceAll(script, "SECRET", secret))
	process.Dir = s.dir
	process.Expect(0)
}

const makeStores = `
openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=authority -days 2
for who in broker client; do
  openssl req -newkey rsa:2048 -nodes -keyout $who.key -out $who.csr -subj /CN=$who
  openssl x509 -req -in $who.csr -CA ca.pem -CAkey ca.key -days 2 -out $who.pem -extfile <(echo subjectAltName=DNS:localhost)
  openssl pkcs12 -export -in $who.pem -inkey $who.key -certfile ca.pem -name $who -out $who.p12 -passout pass:SECRET
done
keytool -importcert -noprompt -file ca.pem -keystore trust.jks -storetype JKS -storepass SECRET
keytool -importcert -noprompt -file ca.pem -keystore really-pkcs12.jks -storetype PKCS12 -storepass SECRET
keytool -importkeystore -srckeystore client.p12 -srcstorepass SECRET -srcalias client -destkeystore client.jks -deststoretype JKS -deststorepass SECRET -destkeypass SECRET-key
keytool -importkeystore -srckeystore client.p12 -srcstorepass SECRET -destkeystore keytool.p12 -deststoretype PKCS12 -deststorepass SECRET
openssl pkcs8 -topk8 -in client.key -out pbes2.key -passout pass:SECRET
openssl pkcs8 -topk8 -in client.key -out 3des.key -passout pass:SECRET -v1 PBE-SHA1-3DES
openssl rsa -in client.key -out legacy.key -passout pass:SECRET -traditional -aes256
cat 3des.key client.pem > both.pem`

const makeRealm = `
export KRB5_KDC_PROFILE=$PWD/krb5.conf PATH=$PATH:/usr/sbin
kdb5_util create -s -P SECRET
for who in kafka/localhost alice; do kadmin.local -q "addprinc -randkey $who"; kadmin.local -q "ktadd -k ${who%/*}.keytab $who"; done`

func (s *secured) startKerberos(t *testing.T) {
	config := filepath.Join(s.dir, "krb5.conf")
	kafkatest.Must(t, os.WriteFile(config, fmt.Appendf(nil, `[libdefaults]
 default_realm = KPERF.TEST
 dns_lookup_kdc = false
 dns_lookup_realm = false
 dns_canonicalize_hostname = false
 udp_preference_limit = 1
[realms]
 KPERF.TEST = {
  kdc = 127.0.0.1:%[1]d
  kdc_listen = 127.0.0.1:%[1]d
  kdc_tcp_listen = 127.0.0.1:%[1]d
  database_name = %[2]s/principals
  key_stash_file = %[2]s/stash
 }
`, s.ports["KDC"], s.dir), 0o600))
	t.Setenv("KRB5_CONFIG", config)
	t.Setenv("KRB5_KDC_PROFILE", config)
	s.shell(t, makeRealm)
	kdc := kafkatest.Command(t, "bash", "-c", "PATH=$PATH:/usr/sbin exec krb5kdc -n")
	kafkatest.Must(t, kdc.Start())
	t.Cleanup(func() { _, _ = kdc.Process.Kill(), kdc.Wait() })
	s.shell(t, "for try in $(seq 100); do kinit -k -t alice.keytab -c alice.cache alice && exit; sleep 0.2; done; exit 1")
}

// unsignedToken returns a token for alice, of the kind that a broker accepts by default.
func unsignedToken(seconds int64) string {
	encode := base64.RawURLEncoding.EncodeToString
	now := time.Now().Unix()
	claims := fmt.Appendf(nil, `{"sub":"alice","iat":%d,"exp":%d}`, now, now+seconds)
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "."
}

// startTokenServer issues tokens that last three seconds.
func (s *secured) startTokenServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, password, _ := r.BasicAuth(); id != "app" || password != secret || r.FormValue("scope") != "kafka" {
			http.Error(w, "refused "+password, http.StatusUnauthorized)
			return
		}
		s.tokens.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"token_type":"Bearer","expires_in":3,"access_token":"%s"}`, unsignedToken(4))
	}))
	t.Cleanup(server.Close)
	s.tokenURL = server.URL
}

// startProxy passes requests to the TAMPERED listener, and applies the present fault to one batch.
func (s *secured) startProxy(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", s.ports["PROXY"]))
	kafkatest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if broker, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.address("TAMPERED")); err == nil {
				go func() { _, _ = io.Copy(client, broker) }()
				go s.relay(client, broker)
			}
		}
	}()
}

func (s *secured) relay(client, broker net.Conn) {
	defer client.Close()
	defer broker.Close()
	for size := uint32(0); binary.Read(client, binary.BigEndian, &size) == nil; {
		frame := make([]byte, size)
		if _, err := io.ReadFull(client, frame); err != nil {
			return
		}

		reader := kbin.Reader{Src: frame}
		key, request, _, _ := reader.Int16(), kmsg.ProduceRequest{Version: reader.Int16()}, reader.Int32(), reader.NullableString()
		if fault := s.fault.Load(); key == kmsg.Produce.Int16() && fault != nil {
			kmsg.SkipTags(&reader)
			if header := len(frame) - len(reader.Src); request.ReadFrom(reader.Src) == nil && kafkatest.Tamper(&request, *fault) {
				frame = request.AppendTo(frame[:header:header])
				s.fault.Store(nil)
			}
		}

		if _, err := broker.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)); err != nil {
			return
		}
	}
}

func startSecured(t *testing.T) *secured {
	s := &secured{dir: t.TempDir(), ports: map[string]int{}}
	names := strings.Fields("TLS MUTUAL LOGIN KERBEROS TAMPERED ASTRAY PLAINTEXT KDC PROXY NOWHERE")
	for i, port := range kafkatest.FreePorts(t, len(names)) {
		s.ports[names[i]] = port
	}

	s.shell(t, makeStores)
	s.startKerberos(t)
	s.startTokenServer(t)
	s.startProxy(t)

	listeners, advertised := []string{}, []string{fmt.Sprint("PLAINTEXT://127.0.0.1:", s.ports["PLAINTEXT"])}
	for _, name := range names[:6] {
		listeners = append(listeners, fmt.Sprintf("%s://127.0.0.1:%d", name, s.ports[name]))
		if elsewhere, ok := map[string]string{"TAMPERED": "PROXY", "ASTRAY": "NOWHERE"}[name]; ok {
			advertised = append(advertised, name+"://"+s.address(elsewhere))
		} else {
			advertised = append(advertised, name+"://"+s.address(name))
		}
	}

	const modules = "org.apache.kafka.common.security."
	t.Setenv("JAVA_TOOL_OPTIONS", "-Djava.security.krb5.conf="+os.Getenv("KRB5_CONFIG"))
	broker, err := kafka.Start(t.Context(),
		kafka.Config{Home: home, Brokers: 1, Port: s.ports["PLAINTEXT"], Dir: t.TempDir(), BrokerConfigs: map[string]string{
			"listeners": strings.Join(listeners, ","), "advertised.listeners": strings.Join(advertised, ","),
			"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,LOGIN:SASL_SSL,KERBEROS:SASL_PLAINTEXT,TAMPERED:PLAINTEXT,ASTRAY:PLAINTEXT",

			"ssl.keystore.location": filepath.Join(s.dir, "broker.p12"), "ssl.keystore.type": "PKCS12", "ssl.keystore.password": secret,
			"ssl.truststore.location": filepath.Join(s.dir, "trust.jks"), "listener.name.mutual.ssl.client.auth": "required",

			"listener.name.login.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
			"listener.name.login.plain.sasl.jaas.config": modules + `plain.PlainLoginModule required user_alice="` + secret +
				`;=//" user_limited="` + secret + `";`,
			"listener.name.login.scram-sha-256.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
			"listener.name.login.scram-sha-512.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
			"listener.name.login.oauthbearer.sasl.jaas.config": modules +
				`oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
			"listener.name.login.oauthbearer.connections.max.reauth.ms": "3000",

			"sasl.kerberos.service.name": "kafka", "listener.name.kerberos.sasl.enabled.mechanisms": "GSSAPI",
			"listener.name.kerberos.gssapi.sasl.jaas.config": `com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true ` +
				`principal="kafka/localhost@KPERF.TEST" keyTab="` + filepath.Join(s.dir, "kafka.keytab") + `";`,

			"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users":           "User:ANONYMOUS;User:alice;User:CN=client",
		}})
	kafkatest.Must(t, err)
	t.Cleanup(broker.Close)
	return s
}

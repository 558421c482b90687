package client_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kperf/kperf/internal/kafkatest"
)

// The files have the shapes that the vendors document. Only the trust store is added, for the fake's sake.
func TestTheServicesPasswordFilesLogInWithNoWarning(t *testing.T) {
	t.Parallel()
	const (
		plain = "sasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
		scram = "sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required "

		connectionString = "Endpoint=sb://shop.servicebus.windows.net/;SharedAccessKeyName=load;SharedAccessKey=a+b/c="
	)

	own := issue(t, x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, nil)
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Leaf.Raw})
	secured := "security.protocol=SASL_SSL\nssl.truststore.location=" +
		filepath.ToSlash(kafkatest.WriteFile(t, "ca.pem", string(trusted))) + "\n"

	address := firstBroker(t, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{own}}), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "KEY", "a+b/c"),
		kfake.Superuser("PLAIN", "$ConnectionString", connectionString),
		kfake.Superuser("PLAIN", "robot@example.test", "e30="),
		kfake.Superuser("SCRAM-SHA-256", "me", "right"),
		kfake.Superuser("SCRAM-SHA-512", "me", "right"))

	for service, properties := range map[string]string{
		"Amazon MSK":      "sasl.mechanism=SCRAM-SHA-512\n" + scram + `username="me" password="right";`,
		"Confluent Cloud": plain + "username='KEY' password='a+b/c';",
		"Event Hubs": plain + `username="$ConnectionString" password="` + connectionString + "\";\n" +
			"max.request.size=1000000\nmetadata.max.age.ms=180000\nconnections.max.idle.ms=180000\nrequest.timeout.ms=60000",
		"Google":   plain + `username="robot@example.test" password="e30=";`,
		"Redpanda": "sasl.mechanism=SCRAM-SHA-256\n" + scram + `username="me" password="right";`,
	} {
		config, err := resolve(t, address, secured+properties)
		kafkatest.Must(t, err)
		if len(config.Notes) > 0 {
			t.Errorf("%s: got the warnings %v, want none", service, config.Notes)
		}

		_, err = config.Client.Connect(t.Context())
		checkReason(t, service, err, "")
	}
}

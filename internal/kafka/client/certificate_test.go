package client_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kperf/kperf/internal/kafkatest"
)

// issue signs a certificate. With no issuer, it signs itself.
func issue(t *testing.T, template x509.Certificate, issuer *tls.Certificate) tls.Certificate {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	kafkatest.Must(t, err)

	template.NotAfter = cmp.Or(template.NotAfter, time.Now().Add(24*time.Hour))
	issuer = cmp.Or(issuer, &tls.Certificate{Leaf: &template, PrivateKey: private})
	der, err := x509.CreateCertificate(rand.Reader, &template, issuer.Leaf, public, issuer.PrivateKey)
	kafkatest.Must(t, err)

	leaf, err := x509.ParseCertificate(der)
	kafkatest.Must(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func TestACertificateIsCheckedAsJavaDoes(t *testing.T) {
	t.Parallel()
	const (
		wrongName  = "wrong host name"
		unverified = "enable.ssl.certificate.verification=false"
	)
	loopback := []net.IP{net.IPv4(127, 0, 0, 1)}

	for name, c := range map[string]struct {
		commonName string
		dnsNames   []string
		addresses  []net.IP
		expiry     time.Time
		permitted  []string // The authority may vouch only for these domains.
		untrusted  bool
		host       string // The default is localhost.
		properties string
		want       string
	}{
		"a matching CN":                 {commonName: "LocalHost"},
		"a wrong CN":                    {commonName: "other", want: "valid for other, not localhost"},
		"a matching CN, a wrong SAN":    {commonName: "localhost", dnsNames: []string{"other"}, want: wrongName},
		"a wrong CN, a matching SAN":    {commonName: "other", dnsNames: []string{"localhost"}},
		"a matching CN, an address SAN": {commonName: "localhost", addresses: loopback},
		"an address in the CN":          {commonName: "127.0.0.1", host: "127.0.0.1", want: wrongName},
		"an address in the SAN":         {addresses: loopback, host: "127.0.0.1"},
		"no name":                       {want: wrongName},
		"a CN outside the constraints":  {commonName: "localhost", permitted: []string{"shop.test"}, want: wrongName},
		"a matching CN, untrusted":      {commonName: "localhost", untrusted: true, want: "unknown authority"},
		"a matching CN, expired":        {commonName: "localhost", expiry: time.Unix(1e9, 0), want: "not valid"},
		"librdkafka's switch":           {commonName: "other", untrusted: true, properties: unverified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			authority := issue(t, x509.Certificate{
				Subject: pkix.Name{CommonName: "authority"}, IsCA: true, BasicConstraintsValid: true,
				PermittedDNSDomains: c.permitted,
			}, nil)
			issuer := &authority
			if c.untrusted {
				issuer = nil
			}

			own := issue(t, x509.Certificate{
				Subject:  pkix.Name{CommonName: c.commonName, Organization: []string{"shop"}},
				DNSNames: c.dnsNames, IPAddresses: c.addresses, NotAfter: c.expiry,
			}, issuer)
			fake := kafkatest.NewFake(t, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{own}}))
			address := strings.Replace(fake.ListenAddrs()[0], "127.0.0.1", cmp.Or(c.host, "localhost"), 1)

			// The authority is given as a folder, which librdkafka allows.
			trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Leaf.Raw})
			folder := filepath.ToSlash(filepath.Dir(kafkatest.WriteFile(t, "ca.pem", string(trusted))))

			// Only the seed is asked, because the fake advertises its address and not its name.
			config, err := resolve(t, address, "security.protocol=SSL\nssl.ca.location="+folder+"\n"+c.properties)
			kafkatest.Must(t, err)
			_, err = config.Client.Discover(t.Context())
			checkReason(t, "the seed", err, c.want)
		})
	}
}

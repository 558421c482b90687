package security

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
)

// storeProperties names the properties that can give one store, in Java's and librdkafka's spellings.
type storeProperties struct {
	inline    []string // These hold PEM text.
	locations []string // These hold the path of a file.
}

var (
	trustStore = storeProperties{
		inline:    []string{"ssl.truststore.certificates", "ssl.ca.pem"},
		locations: []string{"ssl.truststore.location", "ssl.ca.location"},
	}
	keyStore = storeProperties{
		inline:    []string{"ssl.keystore.key", "ssl.key.pem"},
		locations: []string{"ssl.keystore.location", "ssl.key.location"},
	}
	chainStore = storeProperties{
		inline:    []string{"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
		locations: []string{"ssl.certificate.location"},
	}
)

func loadTLS(p Properties) (*TLS, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if err := restrict(config, p); err != nil {
		return nil, err
	}
	if err := addTrust(config, p); err != nil {
		return nil, err
	}
	if err := addIdentity(config, p); err != nil {
		return nil, err
	}

	const verification = "enable.ssl.certificate.verification"
	verifies, err := setting{name: verification, text: p[verification]}.on(true)
	if err != nil {
		return nil, err
	}

	algorithm, set := p["ssl.endpoint.identification.algorithm"]
	anyName := set && (algorithm == "" || strings.EqualFold(algorithm, "none"))
	return &TLS{config: config, skipChain: !verifies, skipHostName: anyName}, nil
}

// addTrust replaces the system's certificate authorities with those of the trust store, if there is one.
func addTrust(config *tls.Config, p Properties) error {
	trusted, property, err := p.store(trustStore, p["ssl.truststore.password"], "", false)
	switch {
	case err != nil:
		return err
	case property == "":
		return nil
	case len(trusted.certificates) == 0:
		return errorIn(property, "it holds no certificate")
	}

	config.RootCAs = x509.NewCertPool()
	for _, certificate := range trusted.certificates {
		config.RootCAs.AddCert(certificate)
	}
	return nil
}

// restrict applies the choice of protocol versions and cipher suites.
func restrict(config *tls.Config, p Properties) error {
	if enabled := p["ssl.enabled.protocols"]; enabled != "" {
		has12 := strings.Contains(enabled, "TLSv1.2")
		has13 := strings.Contains(enabled, "TLSv1.3")
		switch {
		case !has12 && !has13:
			return errorIn("ssl.enabled.protocols", "kperf speaks TLSv1.2 and TLSv1.3 only")
		case !has12:
			config.MinVersion = tls.VersionTLS13
		case !has13:
			config.MaxVersion = tls.VersionTLS12
		}
	}
	if p["ssl.protocol"] == "TLSv1.2" && config.MinVersion == tls.VersionTLS12 {
		config.MaxVersion = tls.VersionTLS12
	}

	if wanted := p["ssl.cipher.suites"]; wanted != "" {
		names := strings.Fields(strings.ReplaceAll(wanted, ",", " "))
		for _, suite := range tls.CipherSuites() {
			if slices.Contains(names, suite.Name) {
				config.CipherSuites = append(config.CipherSuites, suite.ID)
			}
		}
		if config.CipherSuites == nil {
			return errorIn("ssl.cipher.suites", "kperf has none of these suites")
		}
	}
	return nil
}

// addIdentity loads the client's key and certificate for mutual TLS, if there are any.
func addIdentity(config *tls.Config, p Properties) error {
	_, keyPassword := p.first("ssl.key.password", "ssl.keystore.password")
	_, storePassword := p.first("ssl.keystore.password", "ssl.key.password")
	own, property, err := p.store(keyStore, storePassword, keyPassword, true)
	if err != nil {
		return err
	}

	chain, chainProperty, err := p.store(chainStore, "", "", false)
	switch {
	case err != nil:
		return err
	case property == "" && chainProperty != "":
		return errorIn(chainProperty,
			"a client certificate needs its key: set ssl.keystore.key or ssl.key.location")
	case property == "":
		return nil
	case own.key == nil:
		return errorIn(property, "it holds no private key")
	case chainProperty != "":
		own.certificates = chain.certificates
	}

	leaf := slices.IndexFunc(own.certificates, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(own.key.Public())
	})
	if leaf < 0 {
		return errorIn(property, "no certificate matches the private key")
	}

	identity := tls.Certificate{PrivateKey: own.key, Certificate: [][]byte{own.certificates[leaf].Raw}}
	for _, certificate := range slices.Delete(own.certificates, leaf, leaf+1) {
		identity.Certificate = append(identity.Certificate, certificate.Raw)
	}
	config.Certificates = []tls.Certificate{identity}
	return nil
}

// store opens the first of the inline or file properties that is set. It also returns the name of
// that property, or "" if none is set.
func (p Properties) store(
	from storeProperties, password, keyPassword string, wantKey bool,
) (store, string, error) {
	property, text := p.first(from.inline...)
	data := []byte(text)

	if text == "" {
		var path string
		property, path = p.first(from.locations...)
		if path == "" || property == "ssl.ca.location" && path == "probe" { // This asks for the system's.
			return store{}, "", nil
		}

		var err error
		data, err = readStore(path)
		if err != nil {
			return store{}, "", &Error{property, err}
		}
	}

	opened, err := openStore(data, password, keyPassword, wantKey)
	if err != nil {
		return store{}, "", &Error{property, err}
	}
	return opened, property, nil
}

// readStore reads a file, or joins the PEM files in a folder, which librdkafka takes as its authorities.
func readStore(path string) ([]byte, error) {
	const limit = 10 * files.MaxConfigBytes
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return files.Read(path, limit)
	}

	entries, err := os.ReadDir(path)
	var joined []byte
	for _, entry := range entries {
		data, _ := files.Read(filepath.Join(path, entry.Name()), limit) // It may be a folder or a dead link.
		if bytes.Contains(data, []byte("-----BEGIN")) {
			joined = append(joined, data...)
		}
	}
	return joined, err
}

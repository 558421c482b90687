package security

import (
	"bytes"
	"crypto"
	"crypto/sha1"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/kperf/kperf/internal/files"
)

// store is the content of a key store or trust store.
type store struct {
	key          crypto.Signer
	certificates []*x509.Certificate
}

var (
	jksMagic         = []byte{0xfe, 0xed, 0xfe, 0xed}
	errStorePassword = errors.New("the store's password is wrong or missing")
	errKeyPassword   = errors.New("the private key cannot be read; check ssl.key.password")
)

// openStore tells the format from the content, because a file named .jks is often PKCS12.
func openStore(data []byte, password, keyPassword string, wantKey bool) (store, error) {
	if bytes.HasPrefix(data, jksMagic) {
		return openJKS(data, password, keyPassword, wantKey)
	}
	if text := string(files.UTF8(data)); strings.Contains(text, "-----BEGIN") {
		return openPEM(text, keyPassword, wantKey)
	}
	if certificates, err := x509.ParseCertificates(data); err == nil {
		return store{certificates: certificates}, nil
	}
	return openPKCS12(data, password)
}

func (s *store) addCertificate(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return fmt.Errorf("a certificate is damaged: %w", err)
	}
	s.certificates = append(s.certificates, certificate)
	return nil
}

// setKey reads a private key in PKCS #8, PKCS #1 or SEC 1 form.
func (s *store) setKey(der []byte) error {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		s.key, _ = key.(crypto.Signer)
		return nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		s.key = key
		return nil
	}

	if key, err := x509.ParseECPrivateKey(der); err == nil {
		s.key = key
		return nil
	}
	return errKeyPassword
}

// pemBlock does not need line breaks: continuation lines in a properties file leave none.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----\s*` +
	`(?:Proc-Type: 4,ENCRYPTED\s*DEK-Info: (\S+)\s)?` +
	`(.*?)-----END`)

func openPEM(text, keyPassword string, wantKey bool) (store, error) {
	var s store
	for _, block := range pemBlock.FindAllStringSubmatch(text, -1) {
		label := block[1]
		cipher := block[2]
		body := block[3]

		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
		switch {
		case err != nil:
			err = fmt.Errorf("the %s block is not base64", label)
		case label == "CERTIFICATE":
			err = s.addCertificate(der)
		case !wantKey || !strings.HasSuffix(label, "PRIVATE KEY"):
			// The block is of no use here.
		case label == "ENCRYPTED PRIVATE KEY":
			err = s.decryptKey(der, keyPassword)
		case cipher != "":
			encrypted := &pem.Block{Headers: map[string]string{"DEK-Info": cipher}, Bytes: der}
			//nolint:staticcheck // The scheme is weak, but it is what `openssl rsa -aes256` wrote for years.
			der, _ = x509.DecryptPEMBlock(encrypted, []byte(keyPassword))
			err = s.setKey(der)
		default:
			err = s.setKey(der)
		}
		if err != nil {
			return store{}, err
		}
	}
	return s, nil
}

func (s *store) decryptKey(der []byte, password string) error {
	if legacy, ok := decryptPKCS12Key(der, password); ok {
		return s.setKey(legacy)
	}

	key, err := pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
	if err != nil {
		return errKeyPassword
	}
	s.key, _ = key.(crypto.Signer)
	return nil
}

func openJKS(data []byte, password, keyPassword string, wantKey bool) (store, error) {
	if password == "" && len(data) > sha1.Size {
		// With no password Java skips the integrity check. The library cannot, so it is given the
		// digest that it expects.
		body := data[:len(data)-sha1.Size]
		digest := sha1.Sum(append([]byte("Mighty Aphrodite"), body...)) // The format fixes this salt.
		data = slices.Concat(body, digest[:])
	}

	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return store{}, errStorePassword
	}

	var s store
	for _, alias := range jks.Aliases() {
		chain, _ := jks.GetPrivateKeyEntryCertificateChain(alias) // A trusted certificate has no chain.
		trusted, err := jks.GetTrustedCertificateEntry(alias)
		if err == nil && !wantKey {
			chain = append(chain, trusted.Certificate)
		}
		for _, certificate := range chain {
			if err := s.addCertificate(certificate.Content); err != nil {
				return store{}, err
			}
		}

		if wantKey && jks.IsPrivateKeyEntry(alias) {
			// A wrong password leaves no key to parse, which setKey reports.
			entry, _ := jks.GetPrivateKeyEntry(alias, []byte(keyPassword))
			err := s.setKey(entry.PrivateKey)
			return s, err
		}
	}
	return s, nil
}

func openPKCS12(data []byte, password string) (store, error) {
	key, leaf, others, err := pkcs12.DecodeChain(data, password)
	if err == nil {
		signer, _ := key.(crypto.Signer)
		return store{signer, append([]*x509.Certificate{leaf}, others...)}, nil
	}

	certificates, trustErr := pkcs12.DecodeTrustStore(data, password)
	switch {
	case trustErr == nil:
		return store{certificates: certificates}, nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return store{}, errStorePassword
	}
	return store{}, fmt.Errorf("not a PEM, JKS or PKCS12 store that kperf can read (%w)", trustErr)
}

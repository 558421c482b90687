package security

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"slices"
)

// TLS is how to secure a connection, and what to ask of the server's certificate.
type TLS struct {
	config       *tls.Config
	skipChain    bool
	skipHostName bool
}

// For returns the configuration for a connection to a host.
func (t *TLS) For(host string) *tls.Config {
	config := t.checking(host)
	config.ServerName = host
	return config
}

// checking returns a configuration that checks a certificate as Java does, in place of Go's own check.
// The host is needed because a connection to an IP address carries no server name.
func (t *TLS) checking(host string) *tls.Config {
	config := t.config.Clone()
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		return t.verify(state.PeerCertificates, cmp.Or(state.ServerName, host))
	}
	return config
}

func (t *TLS) verify(presented []*x509.Certificate, host string) error {
	if t.skipChain {
		return nil
	}

	options := x509.VerifyOptions{Roots: t.config.RootCAs, Intermediates: x509.NewCertPool()}
	for _, certificate := range presented[1:] {
		options.Intermediates.AddCert(certificate)
	}

	leaf := *presented[0]
	chains, err := leaf.Verify(options)
	if err != nil || t.skipHostName {
		return err
	}

	// Java takes the common name for the host's name if no alternative name is a DNS name. Go does not hold a
	// common name to an authority's name constraints, so under such an authority it does not count.
	constrained := slices.ContainsFunc(slices.Concat(chains...), func(c *x509.Certificate) bool {
		return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains) > 0
	})
	if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" && !constrained {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	return leaf.VerifyHostname(host)
}

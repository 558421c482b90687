package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kperf/kperf/internal/kafka/security"
)

// is reports whether err, or an error that it wraps, has the type T.
func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// explain names the step that failed and what to check. The cases go from the most certain cause to
// the least, so their order matters.
func (c *Config) explain(ctx context.Context, address string, err error) string {
	operation, _ := errors.AsType[*net.OpError](err)
	dialFailed := operation != nil && operation.Op == "dial"

	switch {
	case is[*security.LoginError](err):
		return "login failed: " + err.Error()

	case is[*net.DNSError](err):
		return "the name lookup failed; check the spelling, DNS and any VPN"
	case dialFailed && strings.Contains(err.Error(), "refused"):
		return "connection refused; check the port, and that the broker is running"

	case is[x509.UnknownAuthorityError](err):
		return "TLS: the broker's certificate is from an unknown authority; check ssl.truststore.location"
	case is[x509.HostnameError](err):
		return fmt.Sprintf("TLS: wrong host name (%v); connect by a name in the certificate, or set "+
			"ssl.endpoint.identification.algorithm to nothing", err)
	case is[x509.CertificateInvalidError](err):
		return fmt.Sprintf("TLS: the broker's certificate is not valid (%v); "+
			"check it and this machine's clock", err)
	case isTLSAlert(err):
		return fmt.Sprintf("TLS: the broker ended the handshake (%v); "+
			"it may want a client certificate that it trusts: check ssl.keystore.location", operation.Err)

	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return fmt.Sprintf("the broker does not offer %s; check sasl.mechanism", c.Credentials.SASL.Name())
	case errors.Is(err, kerr.IllegalSaslState):
		return "this listener does not use SASL; check the port and security.protocol"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "bad credentials: the broker refused the login; check the user, its secret and sasl.mechanism"

	case ctx.Err() != nil:
		return fmt.Sprintf("no answer within %v; "+
			"check the address, any firewall, and that it is a Kafka listener", stepTimeout)
	case dialFailed:
		return fmt.Sprintf("%v; check the address and the route to it", operation.Err)

	case is[handshakeError](err):
		return "TLS: the port does not answer in TLS; " +
			"check the port, or set security.protocol to PLAINTEXT or SASL_PLAINTEXT"
	case c.Credentials.TLS == nil && speaksTLS(ctx, address):
		return "the port expects TLS; set security.protocol to SSL or SASL_SSL"
	case c.Credentials.SASL != nil:
		return fmt.Sprintf("the %s login failed (%v); check for bad credentials",
			c.Credentials.SASL.Name(), err)
	case c.Credentials.TLS != nil:
		return "the broker hung up; " +
			"it may want a client certificate (ssl.keystore.location) or SASL (security.protocol=SASL_SSL)"
	}

	return "the server hung up; it may want SASL (security.protocol=SASL_PLAINTEXT), or not be Kafka"
}

// isTLSAlert reports whether the other side ended the connection with a TLS alert.
func isTLSAlert(err error) bool {
	operation, _ := errors.AsType[*net.OpError](err)
	return operation != nil && operation.Op == "remote error"
}

// speaksTLS tries a handshake and sends nothing else. Even a refusal of the handshake is an answer in TLS.
func speaksTLS(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()

	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return is[*tls.CertificateVerificationError](err) || isTLSAlert(err)
	}

	conn.Close()
	return true
}

// Denied reports whether the cluster refused something for lack of permission.
func Denied(err error) bool {
	refusal, ok := errors.AsType[*kerr.Error](err)
	return ok && strings.HasSuffix(refusal.Message, "AUTHORIZATION_FAILED")
}

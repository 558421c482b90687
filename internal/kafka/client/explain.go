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
		return "this listener does not use SASL" + c.brokersReason(err) + "; check the port and security.protocol"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return fmt.Sprintf("bad credentials: the broker refused the login%s; check %s",
			c.brokersReason(err), loginAdvice(c.Credentials.SASL.Name()))

	case is[*kerr.Error](err) || strings.Contains(err.Error(), "ApiVersions"):
		return "the broker refused the first requests: " + c.Credentials.Redact(err.Error())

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
		return fmt.Sprintf("the %s login failed (%s); check for bad credentials",
			c.Credentials.SASL.Name(), c.Credentials.Redact(err.Error()))
	case c.Credentials.TLS != nil:
		return "the broker hung up; " +
			"it may want a client certificate (ssl.keystore.location) or SASL (security.protocol=SASL_SSL)"
	}

	return "the server hung up; it may want SASL (security.protocol=SASL_PLAINTEXT), or not be Kafka"
}

// brokersReason returns the words that a broker sent with its error code, in brackets, or nothing.
// franz-go keeps them only as text, after the code's own description.
func (c *Config) brokersReason(err error) string {
	code, _ := errors.AsType[*kerr.Error](err)
	_, words, _ := strings.Cut(err.Error(), code.Error()+": ")

	reason := c.Credentials.Redact(words)
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}

// loginAdvice says what to check when a broker refuses a login.
func loginAdvice(mechanism string) string {
	switch mechanism {
	case "OAUTHBEARER":
		return "whose token it is, its scope, audience and expiry, and any SASL extensions"
	case "AWS_MSK_IAM":
		return "the AWS profile or role, and that its policy allows kafka-cluster:Connect"
	case "GSSAPI":
		return "the principal, sasl.kerberos.service.name and this machine's clock"
	}
	return "the user, its secret and sasl.mechanism"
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

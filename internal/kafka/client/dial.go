package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// ParseAddresses reads a list of brokers. An address may have a scheme, or lack its host or port.
func ParseAddresses(text string) ([]string, error) {
	entries := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(entries) == 0 {
		return nil, errors.New("the address is empty; is a shell variable unset?")
	}

	var addresses []string
	for _, entry := range entries {
		address, err := parseAddress(entry)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// parseAddress returns one address in the form host:port.
func parseAddress(address string) (string, error) {
	if strings.Contains(address, "@") {
		return "", errors.New("an address cannot hold credentials; put them in --command-config")
	}

	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = strings.TrimSuffix(rest, "/")
	}

	complete := address
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		complete += ":9092"
	}

	host, port, err := net.SplitHostPort(complete)
	if err != nil && net.ParseIP(address) != nil {
		return "", fmt.Errorf("%q is not host:port; an IPv6 address goes in brackets, as in [::1]:9092", address)
	}
	if err != nil || !validPort(port) {
		return "", fmt.Errorf("%q is not host:port", address)
	}

	if host == "" {
		host = "localhost"
	}
	return net.JoinHostPort(host, port), nil
}

func validPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number != 0
}

// handshakeError marks a failure of TLS, as opposed to one of the TCP connection under it.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// dial opens a connection with the configured socket buffers, and completes any TLS handshake.
func (c *Config) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.DialTimeout)
	defer cancel()

	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}

	if tcp, ok := conn.(*net.TCPConn); ok {
		// The system clamps a size that it does not allow, as it does for Java.
		if c.SendBuffer > 0 {
			_ = tcp.SetWriteBuffer(c.SendBuffer)
		}
		if c.ReceiveBuffer > 0 {
			_ = tcp.SetReadBuffer(c.ReceiveBuffer)
		}
	}

	if c.Credentials.TLS == nil {
		return conn, nil
	}

	host, _, _ := net.SplitHostPort(address)
	secured := tls.Client(conn, c.Credentials.TLS.For(host))
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, handshakeError{error: err}
	}
	return secured, nil
}

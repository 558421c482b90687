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
	var addresses []string
	for _, address := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		if strings.Contains(address, "@") {
			return nil, errors.New("an address cannot hold credentials; put them in --command-config")
		}
		if _, rest, ok := strings.Cut(address, "://"); ok {
			address = strings.TrimSuffix(rest, "/")
		}
		if !strings.Contains(address, ":") {
			address += ":9092"
		}
		host, port, err := net.SplitHostPort(address)
		if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
			return nil, fmt.Errorf("%q is not host:port", address)
		}
		if host == "" {
			host = "localhost"
		}
		addresses = append(addresses, net.JoinHostPort(host, port))
	}
	if len(addresses) == 0 {
		return nil, errors.New("the address is empty; is a shell variable unset?")
	}
	return addresses, nil
}

// handshakeError marks a failure of TLS, as opposed to one of the TCP connection under it.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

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
	config := c.Credentials.TLS.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address)
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, handshakeError{err}
	}
	return secured, nil
}

package security

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"strings"
)

// filePath returns the path in a file: address.
func filePath(address string) (path string, isFile bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" {
		return "", false
	}

	path = cmp.Or(parsed.Opaque, parsed.Path)
	if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" {
		path = rest // This is file:///C:/token on Windows.
	}
	return path, path != ""
}

// webAddress parses an http or https address. Only one on this machine may lack its scheme, because a secret
// that is sent there in the clear crosses no network.
func webAddress(text string) (*url.URL, bool) {
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "http://" + text
	}

	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "" {
		return nil, false
	}

	host := address.Hostname()
	return address, hasScheme || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

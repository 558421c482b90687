package security

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"

	"github.com/kperf/kperf/internal/files"
)

// impliedOptions are options of Java's Kerberos module that change nothing here, and so need no warning.
var impliedOptions = []string{
	"useTicketCache", "storeKey", "doNotPrompt", "renewTGT", "renewTicket", "refreshKrb5Config",
}

// kerberosLogin is GSSAPI, with a keytab if there is one, and otherwise with the tickets that kinit cached.
func kerberosLogin(p Properties, options jaasOptions) (sasl.Mechanism, error) {
	service := cmp.Or(options.take("serviceName"), p["sasl.kerberos.service.name"], "kafka")
	principal := cmp.Or(options.take("principal"), p["sasl.kerberos.principal"])

	keytabPath := cmp.Or(options.take("keyTab"), p["sasl.kerberos.keytab"])
	if strings.EqualFold(options.take("useKeyTab"), "false") {
		keytabPath = ""
	}

	defaultCache := fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())
	cachePath := cmp.Or(options.take("ticketCache"), os.Getenv("KRB5CCNAME"), defaultCache)

	for _, implied := range impliedOptions {
		options.take(implied)
	}

	realms, err := loadRealms()
	if err != nil {
		return nil, err
	}

	var user *client.Client
	if keytabPath != "" {
		user, err = keytabUser(keytabPath, principal, realms)
	} else {
		user, err = cachedUser(strings.TrimPrefix(cachePath, "FILE:"), realms)
	}
	if err != nil {
		return nil, &Error{jaasProperty, err}
	}

	return kerberos.Kerberos(func(context.Context) (kerberos.Auth, error) {
		if err := user.AffirmLogin(); err != nil {
			return kerberos.Auth{}, &LoginError{fmt.Errorf("the Kerberos login failed: %w", err)}
		}
		return kerberos.Auth{Client: user, Service: service, PersistAfterAuth: true}, nil
	}), nil
}

// loadRealms reads krb5.conf, and passes over the directives that the library does not support.
func loadRealms() (*config.Config, error) {
	path := cmp.Or(javaOption("java.security.krb5.conf"), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	text, err := files.ReadText(path)
	if err != nil {
		return nil, errorIn("sasl.mechanism", "GSSAPI (the default) needs a Kerberos configuration: %w", err)
	}

	realms, err := config.NewFromString(text)
	_, unsupported := errors.AsType[config.UnsupportedDirective](err)
	if err != nil && !unsupported {
		return nil, errorIn("sasl.mechanism", "the Kerberos configuration: %w", err)
	}
	return realms, nil
}

func keytabUser(path, principal string, realms *config.Config) (*client.Client, error) {
	data, err := files.Read(path, files.MaxConfigBytes)
	if err != nil {
		return nil, err
	}

	keys := keytab.New()
	if keys.Unmarshal(data) != nil { // Its error is left out, because it quotes the file's bytes.
		return nil, fmt.Errorf("%s is not a keytab", path)
	}

	if principal == "" {
		return nil, errors.New("a keytab needs a principal")
	}
	name, realm, _ := strings.Cut(principal, "@")
	realm = cmp.Or(realm, realms.LibDefaults.DefaultRealm)
	return client.NewWithKeytab(name, realm, keys, realms, client.DisablePAFXFAST(true)), nil
}

func cachedUser(path string, realms *config.Config) (user *client.Client, err error) {
	data, err := files.Read(path, files.MaxConfigBytes)
	if err != nil {
		return nil, fmt.Errorf("there is no keyTab option and no ticket cache file; run kinit (%w)", err)
	}

	damaged := fmt.Errorf("%s is not a ticket cache", path)
	defer func() {
		if recover() != nil { // The library reads past the end of a short file.
			user, err = nil, damaged
		}
	}()

	var cache credentials.CCache
	if cache.Unmarshal(data) != nil {
		return nil, damaged
	}
	return client.NewFromCCache(&cache, realms, client.DisablePAFXFAST(true))
}

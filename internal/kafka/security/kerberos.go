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

func kerberosLogin(p Properties, options jaasOptions) (sasl.Mechanism, error) {
	service := cmp.Or(options.take("serviceName"), p["sasl.kerberos.service.name"], "kafka")
	principal := cmp.Or(options.take("principal"), p["sasl.kerberos.principal"])
	keytabPath := cmp.Or(options.take("keyTab"), p["sasl.kerberos.keytab"])
	cachePath := cmp.Or(options.take("ticketCache"), os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	if strings.EqualFold(options.take("useKeyTab"), "false") {
		keytabPath = ""
	}
	for _, implied := range []string{"useTicketCache", "storeKey", "doNotPrompt", "renewTGT", "renewTicket", "refreshKrb5Config"} {
		options.take(implied)
	}
	text, err := files.ReadText(cmp.Or(javaOption("java.security.krb5.conf"), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, errorIn("sasl.mechanism", "GSSAPI (the default) needs a Kerberos configuration: %w", err)
	}
	realms, err := config.NewFromString(text)
	if _, unsupported := errors.AsType[config.UnsupportedDirective](err); err != nil && !unsupported {
		return nil, errorIn("sasl.mechanism", "the Kerberos configuration: %w", err)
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

func keytabUser(path, principal string, realms *config.Config) (*client.Client, error) {
	data, err := files.Read(path, files.MaxConfigBytes)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	if keys.Unmarshal(data) != nil { // its error quotes the file's bytes
		return nil, fmt.Errorf("%s is not a keytab", path)
	}
	if principal == "" {
		return nil, errors.New("a keytab needs a principal")
	}
	name, realm, _ := strings.Cut(principal, "@")
	return client.NewWithKeytab(name, cmp.Or(realm, realms.LibDefaults.DefaultRealm), keys, realms, client.DisablePAFXFAST(true)), nil
}

func cachedUser(path string, realms *config.Config) (user *client.Client, err error) {
	data, err := files.Read(path, files.MaxConfigBytes)
	if err != nil {
		return nil, fmt.Errorf("there is no keyTab option and no ticket cache file; run kinit (%w)", err)
	}
	damaged := fmt.Errorf("%s is not a ticket cache", path)
	defer func() {
		if recover() != nil { // the library reads past the end of a short file
			user, err = nil, damaged
		}
	}()
	var cache credentials.CCache
	if cache.Unmarshal(data) != nil {
		return nil, damaged
	}
	return client.NewFromCCache(&cache, realms, client.DisablePAFXFAST(true))
}

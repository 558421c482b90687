package security

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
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

// kerberos is GSSAPI, with a keytab if there is one, and otherwise with the tickets that kinit cached.
func (l *login) kerberos() (sasl.Mechanism, error) {
	service := cmp.Or(l.take("serviceName", "sasl.kerberos.service.name").text, "kafka")
	principal := l.take("principal", "sasl.kerberos.principal").text

	keytabPath := l.take("keyTab", "sasl.kerberos.keytab").text
	if strings.EqualFold(l.take("useKeyTab").text, "false") {
		keytabPath = ""
	}

	defaultCache := fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())
	cachePath := cmp.Or(l.take("ticketCache").text, os.Getenv("KRB5CCNAME"), defaultCache)

	l.take(impliedOptions...)

	realms, err := loadRealms()
	if err != nil {
		return nil, errorIn("sasl.mechanism", "GSSAPI (the default) needs a Kerberos configuration: %w", err)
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

// otherCache matches the name of a ticket cache that is not a file, such as KEYRING:persistent:1000.
var otherCache = regexp.MustCompile(`^([A-Z]{2,}):`)

func cachedUser(path string, realms *config.Config) (user *client.Client, err error) {
	const advice = "set KRB5CCNAME to FILE:PATH and run kinit"
	if kind := otherCache.FindStringSubmatch(path); kind != nil {
		return nil, fmt.Errorf("kperf cannot read a ticket cache of the type %s; %s", kind[1], advice)
	}

	data, err := files.Read(path, files.MaxConfigBytes)
	if err != nil {
		return nil, fmt.Errorf("there is no keyTab option and no ticket cache file; %s (%w)", advice, err)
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

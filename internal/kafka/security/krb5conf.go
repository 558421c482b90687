package security

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

// loadRealms reads the Kerberos configuration, which may be a list of files.
func loadRealms() (*config.Config, error) {
	list := cmp.Or(javaPath("java.security.krb5.conf"), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")

	p := profile{seen: map[string]bool{}}
	for _, path := range filepath.SplitList(list) {
		if err := p.include(path); err != nil {
			return nil, err
		}
	}

	if len(p.relations) == 0 {
		return nil, fmt.Errorf("%s is missing, cannot be read or holds no settings", list)
	}
	return p.realms()
}

// realms makes the library's configuration. As in MIT Kerberos, the first of two values for a name counts.
func (p *profile) realms() (*config.Config, error) {
	realms, err := p.defaults()
	if err != nil {
		return nil, err
	}

	for _, r := range p.relations {
		switch {
		case r.section == "realms" && r.name == "kdc":
			addKDC(realms, r.group, r.value)
		case r.section == "domain_realm":
			realms.DomainRealm[r.name] = cmp.Or(realms.DomainRealm[r.name], r.value)
		}
	}

	// A host's name stands for the names below it too, unless they have a line of their own.
	for _, r := range p.relations {
		if r.section == "domain_realm" && !strings.HasPrefix(r.name, ".") {
			realms.DomainRealm["."+r.name] = cmp.Or(realms.DomainRealm["."+r.name], r.value)
		}
	}
	return realms, nil
}

// libdefault returns the first value for a name in [libdefaults].
func (p *profile) libdefault(name string) relation {
	for _, r := range p.relations {
		if r.section == "libdefaults" && r.group == "" && r.name == name {
			return r
		}
	}
	return relation{}
}

// usedDefaults are the names in [libdefaults] that change the library's requests. It is shown no others,
// since it rejects values that it would never use, such as dns_canonicalize_hostname = fallback.
var usedDefaults = []string{
	"default_realm", "dns_lookup_kdc", "udp_preference_limit", "clockskew", "ticket_lifetime", "renew_lifetime",
	"canonicalize", "forwardable", "proxiable", "noaddresses", "extra_addresses", "kdc_default_options",
}

// otherBooleans are MIT's words for true and false that the library lacks.
var otherBooleans = map[string]string{"on": "true", "off": "false", "nil": "false"}

func (p *profile) defaults() (*config.Config, error) {
	// MIT Kerberos and Java look for a KDC in DNS unless they are told not to. The library does not.
	text := "[libdefaults]\ndns_lookup_kdc = true\n"
	realms, err := config.NewFromString(text)

	for _, name := range usedDefaults {
		r := p.libdefault(name)
		if r.value == "" {
			continue
		}

		text += name + " = " + cmp.Or(otherBooleans[strings.ToLower(r.value)], r.value) + "\n"
		realms, err = config.NewFromString(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %s cannot be %q", r.where, name, r.value)
		}
	}
	if err != nil {
		return nil, err
	}

	defaults := &realms.LibDefaults
	defaults.DefaultTktEnctypeIDs, err = p.enctypes("default_tkt_enctypes")
	if err != nil {
		return nil, err
	}
	defaults.DefaultTGSEnctypeIDs, err = p.enctypes("default_tgs_enctypes")
	return realms, err
}

// enctypeFamilies are MIT's names for several encryption types, or for one that the library calls otherwise.
var enctypeFamilies = map[string]string{
	"default": "aes256-cts aes128-cts aes256-sha2 aes128-sha2 rc4-hmac",
	"aes":     "aes256-cts aes128-cts aes256-sha2 aes128-sha2",
	"rc4":     "rc4-hmac",
	"des3":    "des3-cbc-sha1-kd",
}

// enctypes reads a list of encryption types, in which a minus removes one.
func (p *profile) enctypes(name string) (ids []int32, err error) {
	r := cmp.Or(p.libdefault(name), p.libdefault("permitted_enctypes"), relation{value: "default"})
	list := strings.ReplaceAll(strings.ToLower(r.value), ",", " ")

	for word := range strings.FieldsSeq(list) {
		family := strings.TrimLeft(word, "+-")
		for member := range strings.FieldsSeq(cmp.Or(enctypeFamilies[family], family)) {
			id := etypeID.EtypeSupported(member)
			if strings.HasPrefix(word, "-") {
				ids = slices.DeleteFunc(ids, func(other int32) bool { return other == id })
			} else if id != 0 && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}

	if len(ids) == 0 {
		return nil, fmt.Errorf("%s: kperf has none of the encryption types in %s", r.where, r.name)
	}
	return ids, nil
}

// addKDC adds a realm's server. It passes over a proxy for HTTPS, which the library cannot speak to.
func addKDC(realms *config.Config, realm, address string) {
	if strings.Contains(address, "://") {
		return
	}

	address = strings.TrimRight(address, "* ")
	if _, rest, hasTransport := strings.Cut(address, "/"); hasTransport {
		address = rest // Heimdal writes tcp/host.
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
	}

	i := slices.IndexFunc(realms.Realms, func(r config.Realm) bool { return r.Realm == realm })
	if i < 0 {
		i = len(realms.Realms)
		realms.Realms = append(realms.Realms, config.Realm{Realm: realm})
	}
	realms.Realms[i].KDC = append(realms.Realms[i].KDC, address)
}

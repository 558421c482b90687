package security

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
)

// likeRHEL has the shape of the file that RHEL 9 and Fedora install.
const likeRHEL = `# Other packages put their settings in this folder.
includedir DIR/krb5.conf.d/
includedir DIR/absent/

[logging]
    default = FILE:/var/log/krb5libs.log

[libdefaults]
    ticket_lifetime = 24h
    renew_lifetime = 7d
    forwardable = true
    pkinit_anchors = FILE:/etc/pki/tls/certs/ca-bundle.crt
    dns_canonicalize_hostname = fallback
    qualify_shortname = ""
    default_realm = LATER.TEST
    default_ccache_name = KEYRING:persistent:%{uid}

[realms]
# EXAMPLE.COM = {
# }

[domain_realm]
`

// likeDebian has the shape of the file that older Debian and Ubuntu install, with a site's realm added.
const likeDebian = `[libdefaults]
	default_realm = SHOP.TEST
	v4_instance_resolve = false
	v4_name_convert = {
		host = {
			rcmd = host
		}
	}
	fcc-mit-ticketflags = true
[realms]
	SHOP.TEST = {
		kdc = one.shop.test
		auth_to_local_names = {
			admin = root
		}
		auth_to_local = RULE:[1:$1@$0](^.{3}@SHOP.TEST$)s/@.*//
		kdc = two.shop.test:750
	}
[login]
	krb4_convert = true
`

func loadRealmsFrom(t *testing.T, list string) (*config.Config, error) {
	t.Setenv("KAFKA_OPTS", "")
	t.Setenv("KRB5_CONFIG", list)
	return loadRealms()
}

func kdcs(realms *config.Config) string {
	var all []string
	for _, realm := range realms.Realms {
		all = append(all, fmt.Sprint(realm.Realm, realm.KDC))
	}
	return strings.Join(all, " ")
}

func TestAKerberosConfigurationIsReadWithItsIncludes(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"krb5.conf":                   likeRHEL,
		"krb5.conf.d/crypto-policies": "[libdefaults]\npermitted_enctypes = aes256-cts-hmac-sha384-192 camellia256-cts-cmac",
		"krb5.conf.d/shop.conf": "include DIR/krb5.conf\n[libdefaults]\ndefault_realm = SHOP.TEST\n" +
			"[realms]\nSHOP.TEST = {\nkdc = kdc.shop.test\n}\n[domain_realm]\nshop.test = SHOP.TEST",
		"krb5.conf.d/shop.conf.rpmsave": "[realms]\nOLD.TEST = {\nkdc = old.test\n}",
		"second.conf":                   "[realms]\nSHOP.TEST = {\nkdc = spare.shop.test\n}",
	} {
		writeFile(t, filepath.Join(dir, name), strings.ReplaceAll(text, "DIR", dir))
	}

	list := strings.Join([]string{dir + "/krb5.conf", dir + "/none", dir + "/second.conf"}, string(filepath.ListSeparator))
	realms, err := loadRealmsFrom(t, list)
	must(t, err)

	defaults := realms.LibDefaults
	wantText(t, "the default realm", defaults.DefaultRealm, "SHOP.TEST")
	wantText(t, "the KDCs", kdcs(realms), "SHOP.TEST[kdc.shop.test:88 spare.shop.test:88]")
	wantText(t, "a broker's realm", realms.ResolveRealm("broker.eu.shop.test"), "SHOP.TEST")
	wantText(t, "the encryption types", fmt.Sprint(defaults.DefaultTktEnctypeIDs), "[20]")
	wantText(t, "the time to renew", defaults.RenewLifetime.String(), (7 * 24 * time.Hour).String())
}

func TestMITsSyntaxIsUnderstood(t *testing.T) {
	enctypes := func(c *config.Config) string { return fmt.Sprint(c.LibDefaults.DefaultTGSEnctypeIDs) }
	lookup := func(c *config.Config) string { return fmt.Sprint(c.LibDefaults.DNSLookupKDC) }

	for _, c := range []struct {
		text string
		got  func(*config.Config) string
		want string
	}{
		{likeDebian, kdcs, "SHOP.TEST[one.shop.test:88 two.shop.test:750]"},
		{likeDebian, lookup, "true"},
		{likeDebian, enctypes, "[18 17 20 19 23]"},
		{"[libdefaults]\r\ndns_lookup_kdc = off # No SRV records.\r\n", lookup, "false"},
		{"[libdefaults]\ndefault_tgs_enctypes = aes128-cts, RC4", enctypes, "[17 23]"},
		{"[libdefaults]\npermitted_enctypes = DEFAULT -rc4 -aes128-sha2", enctypes, "[18 17 20]"},
		{"[realms]*\nA =\n{\nkdc* = \"[::1]\"\nkdc = tcp/a\nkdc = https://proxy/\n}*", kdcs, "A[[::1]:88 a:88]"},
	} {
		realms, err := loadRealmsFrom(t, writeFile(t, "krb5.conf", c.text))
		must(t, err)
		wantText(t, c.text, c.got(realms), c.want)
	}
}

func TestAMistakeInAKerberosConfigurationNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"[libdefaults]\n\nforwardable = perhaps":       `krb5.conf:3: forwardable cannot be "perhaps"`,
		"[libdefaults]\npermitted_enctypes = camellia": "krb5.conf:2: kperf has none of the encryption types",
		"[realms]\n}":         "krb5.conf:2: expected name = value",
		"[realms]\n" + secret: "krb5.conf:2: expected name = value",
		"# Nothing is set here.\n[logging]\nany text\n": "holds no settings",
	} {
		_, err := loadRealmsFrom(t, writeFile(t, "krb5.conf", text))
		wantError(t, err, want)
	}
}

func TestATicketCacheThatIsNoFileIsRefusedByName(t *testing.T) {
	t.Setenv("KAFKA_OPTS", "")
	t.Setenv("KRB5_CONFIG", writeFile(t, "krb5.conf", likeDebian))
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:1000")

	_, err := Load(Properties{"security.protocol": "SASL_PLAINTEXT"})
	wantError(t, err, "of the type KEYRING; set KRB5CCNAME")
}

func FuzzKerberosConfiguration(f *testing.F) {
	f.Add(likeRHEL)
	f.Add(likeDebian)
	f.Fuzz(func(t *testing.T, text string) {
		var p profile
		err := p.parse("krb5.conf", text, func(string) error { return nil })
		if err == nil {
			_, err = p.realms()
		}

		if err != nil && !strings.HasPrefix(err.Error(), "krb5.conf:") {
			t.Errorf("got error %q, want one that names its line", err)
		}
	})
}

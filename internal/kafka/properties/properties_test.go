package properties

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestJavasSyntax(t *testing.T) {
	entries, err := Parse("f",
		"# note \\\n ! note\na=1\r\n b : 2 # kept\nc 3\nd\ne=\nlong = x\\\r\n    y\\\\\n"+`k\=\ 1=\u00e9\ud83d\ude00\t\q ${HOME}`)
	want := `[{a 1 3} {b 2 # kept 4} {c 3 5} {d  6} {e  7} {long xy\ 8} {k= 1 é😀	q ${HOME} 10}]`
	if got := fmt.Sprint(entries); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := Parse("f", "a=1\npath=C:\\users\\hunter2"); err == nil || !strings.HasPrefix(err.Error(), "f:2") ||
		strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestLoginsAsVendorsWriteThem(t *testing.T) {
	const hubs = "Endpoint=sb://ns.example/;SharedAccessKeyName=Root;SharedAccessKey=a/b+c="
	for text, want := range map[string]map[string]string{
		`a.PlainLoginModule required username='KEY' password='it"s';`: {"username": "KEY", "password": `it"s`},
		`a.PlainLoginModule required username="$ConnectionString" password="` + hubs +
			`";`: {"username": "$ConnectionString", "password": hubs},
		`a.Krb5 Required useKeyTab=true /* note */ keyTab = "C:\\k.keytab" a.b=c ;`: {"useKeyTab": "true", "keyTab": `C:\k.keytab`,
			"a.b": "c"},
		`software.amazon.msk.auth.iam.IAMLoginModule required;`: {},
	} {
		if login, err := ParseLogin(text); err != nil || !maps.Equal(login.Options, want) {
			t.Errorf("%s: %v, %v", text, login.Options, err)
		}
	}
	login, err := ParseLoginFile("// note\r\nKafkaServer { s required password=no; };\r\nKafkaClient {\r\n  c required\r\n  " +
		"password=\"yes\";\r\n};")
	if err != nil || login.Options["password"] != "yes" {
		t.Errorf("%v, %v", login, err)
	}
	for _, text := range []string{"", "m hunter2;", `m required password="hunter2`, "m required hunter2;", "m required password=a;hunter2"} {
		if _, err := ParseLogin(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzProperties(f *testing.F) {
	f.Add("a = b\\\n c\n#d\n\\u0041:\\")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := Parse("f", text)
		escape := func(s string) (escaped string) {
			for _, unit := range utf16.Encode([]rune(s)) {
				escaped += fmt.Sprintf(`\u%04x`, unit)
			}
			return escaped
		}
		for _, e := range entries {
			again, err := Parse("f", escape(e.Key)+"="+escape(e.Value))
			if err != nil || len(again) != 1 || again[0].Key != e.Key || again[0].Value != e.Value {
				t.Fatalf("%+v reads back as %+v, %v", e, again, err)
			}
		}
	})
}

func FuzzJAAS(f *testing.F) {
	f.Add(`KafkaClient { m required a='b;' /* c */ d=e; };`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseLoginFile(text) // must not panic
		_, _ = ParseLogin(text)
		login, err := ParseLogin(`m required password="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `";`)
		if utf8.ValidString(text) && (err != nil || login.Options["password"] != text) {
			t.Fatalf("%q reads back as %q, %v", text, login.Options["password"], err)
		}
	})
}

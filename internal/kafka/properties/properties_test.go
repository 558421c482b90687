package properties

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestJavasSyntax(t *testing.T) {
	const text = "# note \\\n" +
		" ! note\n" +
		"a=1\r\n" +
		" b : 2 # kept\n" +
		"c 3\n" +
		"d\n" +
		"e=\n" +
		"long = x\\\r\n" +
		"    y\\\\\n" +
		`k\=\ 1=\u00e9\ud83d\ude00\t\q ${HOME}`
	want := []Entry{
		{Key: "a", Value: "1", Line: 3},
		{Key: "b", Value: "2 # kept", Line: 4},
		{Key: "c", Value: "3", Line: 5},
		{Key: "d", Value: "", Line: 6},
		{Key: "e", Value: "", Line: 7},
		{Key: "long", Value: `xy\`, Line: 8},
		{Key: "k= 1", Value: "é😀\tq ${HOME}", Line: 10},
	}

	got, err := Parse("f", text)
	if err != nil {
		t.Fatalf("got error %v, want none", err)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestABadEscapeIsLocatedAndNotQuoted(t *testing.T) {
	_, err := Parse("f", "a=1\npath=C:\\users\\hunter2")
	if err == nil {
		t.Fatal("got no error, want one")
	}

	if !strings.HasPrefix(err.Error(), "f:2") {
		t.Errorf("got error %q, want one that starts with f:2", err)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %q, want one without the secret", err)
	}
}

func TestLoginsAsVendorsWriteThem(t *testing.T) {
	const hubs = "Endpoint=sb://ns.example/;SharedAccessKeyName=Root;SharedAccessKey=a/b+c="

	for _, c := range []struct {
		text string
		want map[string]string
	}{
		{
			text: `a.PlainLoginModule required username='KEY' password='it"s';`,
			want: map[string]string{"username": "KEY", "password": `it"s`},
		},
		{
			text: `a.PlainLoginModule required username="$ConnectionString" password="` + hubs + `";`,
			want: map[string]string{"username": "$ConnectionString", "password": hubs},
		},
		{
			text: `a.Krb5 Required useKeyTab=true /* note */ keyTab = "C:\\k.keytab" a.b=c ;`,
			want: map[string]string{"useKeyTab": "true", "keyTab": `C:\k.keytab`, "a.b": "c"},
		},
		{
			text: `software.amazon.msk.auth.iam.IAMLoginModule required;`,
			want: map[string]string{},
		},
	} {
		login, err := ParseLogin(c.text)
		if err != nil {
			t.Errorf("%s: got error %v, want none", c.text, err)
			continue
		}

		if !maps.Equal(login.Options, c.want) {
			t.Errorf("%s: got options %v, want %v", c.text, login.Options, c.want)
		}
	}
}

func TestALoginFileGivesTheClientsSection(t *testing.T) {
	const text = "// note\r\n" +
		"KafkaServer { s required password=no; };\r\n" +
		"KafkaClient {\r\n" +
		"  c required\r\n" +
		"  password=\"yes\";\r\n" +
		"};"

	login, err := ParseLoginFile(text)
	if err != nil {
		t.Fatalf("got error %v, want none", err)
	}
	if got, want := login.Options["password"], "yes"; got != want {
		t.Errorf("got password %q, want %q", got, want)
	}
}

func TestABadLoginIsRefusedAndNotQuoted(t *testing.T) {
	for _, text := range []string{
		"",
		"m hunter2;",
		`m required password="hunter2`,
		"m required hunter2;",
		"m required password=a;hunter2",
	} {
		_, err := ParseLogin(text)
		if err == nil {
			t.Errorf("%q: got no error, want one", text)
			continue
		}

		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got error %q, want one without the secret", text, err)
		}
	}
}

// escapeAll writes every character as a \u escape.
func escapeAll(text string) (escaped string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		escaped += fmt.Sprintf(`\u%04x`, unit)
	}
	return escaped
}

func FuzzProperties(f *testing.F) {
	f.Add("a = b\\\n c\n#d\n\\u0041:\\")

	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := Parse("f", text)

		for _, e := range entries {
			again, err := Parse("f", escapeAll(e.Key)+"="+escapeAll(e.Value))
			if err != nil {
				t.Fatalf("reading %+v back: got error %v, want none", e, err)
			}
			if len(again) != 1 {
				t.Fatalf("reading %+v back: got %+v, want one entry", e, again)
			}
			if got := again[0].Key; got != e.Key {
				t.Fatalf("got key %q, want %q", got, e.Key)
			}
			if got := again[0].Value; got != e.Value {
				t.Fatalf("got value %q, want %q", got, e.Value)
			}
		}
	})
}

func FuzzJAAS(f *testing.F) {
	f.Add(`KafkaClient { m required a='b;' /* c */ d=e; };`)

	f.Fuzz(func(t *testing.T, text string) {
		// No text may make a parser panic.
		_, _ = ParseLoginFile(text)
		_, _ = ParseLogin(text)

		// Any valid text must come back whole from between quotes.
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		login, err := ParseLogin(`m required password="` + escaped + `";`)
		if !utf8.ValidString(text) {
			return
		}

		if err != nil {
			t.Fatalf("reading %q back: got error %v, want none", text, err)
		}
		if got := login.Options["password"]; got != text {
			t.Fatalf("got password %q, want %q", got, text)
		}
	})
}

package fault

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var valid = []struct {
	text, shown string
	want        Fault
}{
	{"30s kill broker 2", "30s kill broker 2", Fault{At: 30 * time.Second, Action: Kill, Target: Target{Broker, 2}}},
	{"0 stop broker 0", "0s stop broker 0", Fault{Action: Stop, Target: Target{Broker, 0}}},
	{
		"  1 min\tPAUSE Zone 3 For 1m30s ", "1m pause zone 3 for 90s",
		Fault{At: time.Minute, Action: Pause, Target: Target{Zone, 3}, For: 90 * time.Second},
	},
	{
		"1.5s restart each broker if possible", "1500ms restart each broker if possible",
		Fault{At: 1500 * time.Millisecond, Action: Restart, Target: Target{Kind: EachBroker}, Optional: true},
	},
	{
		"5s slow broker 1 for 2 seconds to 8 Mbit/s", "5s slow broker 1 to 1MB/s for 2s",
		Fault{At: 5 * time.Second, Action: Slow, Target: Target{Broker, 1}, For: 2 * time.Second, BytesPerSec: 1e6},
	},
	{"before stop zone 1", "before stop zone 1", Fault{Standing: true, Action: Stop, Target: Target{Zone, 1}}},
	{"1s run ./Drill.sh  -p 'a  B'", "1s run ./Drill.sh …", Fault{At: time.Second, Action: Run, Command: "./Drill.sh  -p 'a  B'"}},
	{"1s run KEY=hunter2 drill", "1s run …", Fault{At: time.Second, Action: Run, Command: "KEY=hunter2 drill"}},
	{"1s run drill<<<hunter2", "1s run …", Fault{At: time.Second, Action: Run, Command: "drill<<<hunter2"}},
}

func TestParse(t *testing.T) {
	for _, test := range valid {
		got, err := Parse(test.text)
		if err != nil || got != test.want {
			t.Errorf("%q: got %#v and error %v, want %#v", test.text, got, err, test.want)
		}
		if got.String() != test.shown {
			t.Errorf("%q: got it shown as %q, want %q", test.text, got, test.shown)
		}
	}
}

var invalid = map[string]string{
	"":                                "AT ACTION TARGET",
	"kill broker 2":                   "a time is missing in front of kill",
	"befor kill broker 2":             `did you mean "before"`,
	"30 kill broker 2":                "needs a unit",
	"-5s kill broker 2":               "cannot be negative",
	"30s":                             "an action is missing",
	"30s kil broker 2":                `did you mean "kill"`,
	"30s kill":                        "kill needs a target",
	"30s kill brokers 2":              `did you mean "broker"`,
	"30s kill broker":                 "needs its number",
	"30s kill broker 1,2":             "needs one number",
	"30s kill broker -1":              "needs one number",
	"30s kill broker 4294967297":      "needs one number",
	"30s kill zone 0":                 "zones count from 1",
	"30s kill each zone":              "write 'each broker'",
	"30s kill broker 2 10s":           "write 'for'",
	"30s kill broker 2 fro 10s":       "may follow the target",
	"30s kill broker 2 for":           "needs a time",
	"30s kill broker 2 for 10":        "needs a unit",
	"30s kill broker 2 for 0s":        "above 0",
	"30s kill broker 2 for 1s for 2s": "twice",
	"30s kill broker 2 if needed":     "'if possible'",
	"30s kill broker 2 to 1MB/s":      "is for slow",
	"30s slow broker 2 to 1000":       "with its unit",
	"30s slow broker 2 to 10Mbps":     "bits or bytes",
	"30s slow broker 2 to 0MB/s":      "use pause",
	"30s run":                         "needs a command",
	"30s run drill hunter2 for 10s":   "run takes no 'for'",
	"30s run drill if possible":       "run takes no 'if possible'",
	"30s run drill\nhunter2":          "one line",
	"before kill broker 2 for 1s":     "cannot go with 'for'",
	"before restart broker 2":         "cannot go with restart",
	"before stop each broker":         "cannot go with 'each broker'",
	"before run drill hunter2":        "cannot go with run",
	"30s rn drill hunter2":            `did you mean "run"`,
	"30s KEY=hunter2 drill":           "is not an action",
	"run drill hunter2":               "a time is missing",
	"KEY=hunter2 drill":               "starts with a time",
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range invalid {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got error %v, want one with %q and no argument of a command", text, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for list, want := range map[string][]string{
		" \n;":                                   nil,
		"1s stop zone 1;2s oops;\r\n3s run a\n":  {"1s stop zone 1", "2s oops", "3s run a"},
		"1s run a; sleep 1;b ; 2s kill broker 1": {"1s run a; sleep 1;b", "2s kill broker 1"},
		`1s run find -exec rm {} \;`:             {`1s run find -exec rm {} \;`},
		"1s run a …; 2s run …":                   {"1s run a …", "2s run …"},
	} {
		if got := Split(list); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", list, got, want)
		}
	}
}

// FuzzParse checks that a list reads back from the form in which it is saved, except that no command can be run from it.
func FuzzParse(f *testing.F) {
	for _, test := range valid {
		f.Add(test.text + "; " + test.shown)
	}
	for text := range invalid {
		f.Add(text)
	}

	f.Fuzz(func(t *testing.T, list string) {
		var faults []Fault
		for _, text := range Split(list) {
			if fault, err := Parse(text); err == nil {
				faults = append(faults, fault)
			}
		}
		if len(faults) == 0 {
			return
		}

		saved := Split(Join(faults))
		if len(saved) != len(faults) {
			t.Fatalf("got %q back, want %d faults", saved, len(faults))
		}

		for i, want := range faults {
			got, err := Parse(saved[i])
			if got.Veiled() != (want.Action == Run) {
				t.Errorf("%q: got veiled %t, want it only for a command", saved[i], got.Veiled())
			}

			got.Command = want.Command
			if err != nil || got != want {
				t.Errorf("%q: got %#v and error %v, want %#v", saved[i], got, err, want)
			}
		}
	})
}

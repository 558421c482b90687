package disruption

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func calm(seconds int) string { return strings.Repeat(".", seconds) }

// faultsAt returns episodes that each strike a broker of their own.
func faultsAt(seconds ...float64) []*Episode {
	var steps []Step
	for broker, second := range seconds {
		steps = append(steps, Step{Brokers: []int32{int32(broker)}, At: at(second)})
	}
	return Episodes(steps, nil)
}

func outcomes(disruptions []Disruption) (texts []string) {
	for _, d := range disruptions {
		if d.Recovery == nil {
			texts = append(texts, d.Unrecovered)
		} else {
			texts = append(texts, d.Recovery.String())
		}
	}
	return texts
}

func TestRecoveryFromAFaultAfterFiveCalmSeconds(t *testing.T) {
	for name, c := range map[string]struct{ after, want string }{
		"it is not felt":                 {calm(9), "0s"},
		"one slow second":                {"x" + calm(9), "1s"},
		"lag outlasts latency":           {"xxlll" + calm(9), "5s"},
		"a stall shows only as it ends":  {calm(8) + "9x" + calm(9), "10s"},
		"records fail":                   {"....e" + calm(9), "5s"},
		"a short calm is no recovery":    {"xx..xx" + calm(9), "6s"},
		"a relapse":                      {"xx......xxx" + calm(9), "11s"},
		"a long relapse after a while":   {"x" + calm(15) + "xxxxxxxxxx" + calm(9), "26s"},
		"a blip is not its doing":        {"xx....x" + calm(9), "2s"},
		"nor is noise much later":        {"xx" + calm(60) + "xxxxxx" + calm(9), "2s"},
		"nor a blip at the end":          {"xx" + calm(20) + "x", "2s"},
		"a schedule's rate is not asked": {"rrrrrrrr", "0s"},
		"errors are never noise":         {calm(25) + "ee" + calm(9), "27s"},
		"nor is trouble that recurs":     {strings.Repeat("xx...", 8) + "xx", neverNormal},
		"three blips much later":         {"x" + calm(60) + "x...x...x" + calm(9), "1s"},
		"nothing gets through":           {"x000000x" + calm(9), "8s"},
		"it never recovers":              {"xxxxxxxxxx", neverNormal},
		"it declines slowly":             {calm(40) + "llllll", neverNormal},
		"too little calm to tell":        {"xxxxxx..", endedTooSoon},
		"too little time to tell":        {"..", endedTooSoon},
	} {
		got := outcomes(Analyze(faultsAt(5), loadOf(calm(5)+c.after)))
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRecoveryIsHeldToTheLoadsOwnNormal(t *testing.T) {
	unthrottled := loadOf(".....rrr......")
	unthrottled.Due = nil

	lossy := loadOf(".....xxlllllll")
	lossy.NeverRead = 5000

	for name, c := range map[string]struct {
		load  Load
		fault float64
		want  string
	}{
		"an unthrottled load slows down": {unthrottled, 5, "3s"},
		"lost records stay in the lag":   {lossy, 5, "2s"},
		"it was slow before":             {loadOf("xxxxxxxxxxxx"), 5, "0s"},
		"a blip before widens nothing":   {loadOf("..x..xxx....."), 5, "3s"},
		"it was overloaded before":       {loadOf("rrrrrrrrrrrr"), 5, alreadyBehind},
		"nothing came before":            {loadOf("x........"), 0, noNormal},
		"between whole seconds":          {loadOf(".....xx......"), 5.5, "1.5s"},
	} {
		if got := outcomes(Analyze(faultsAt(c.fault), c.load)); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEachOfSeveralFaultsHasItsOwnRecovery(t *testing.T) {
	for name, c := range map[string]struct {
		picture string
		want    []string
	}{
		"calm between":              {".....x....xxx.....", []string{"1s", "3s"}},
		"only the second is felt":   {"..........xxx.....", []string{"0s", "3s"}},
		"the first runs on":         {".....xxxxxxxx.....", []string{"8s", "3s"}},
		"worse is not a new normal": {".....xxxxxxxxxxxxx", []string{neverNormal, neverNormal}},
	} {
		if got := outcomes(Analyze(faultsAt(5, 10), loadOf(c.picture))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestABrokersReturnIsTimedFromItsOwnStart(t *testing.T) {
	episodes := Episodes([]Step{{Brokers: []int32{1}, At: at(5), Undoing: at(30), Ended: at(31)}}, nil)

	for picture, want := range map[string]string{
		calm(5) + "xxxxxx" + calm(19) + "xx" + calm(9):   "6s",
		calm(5) + "xx" + calm(23) + "xxxx" + calm(9):     "4s",
		calm(5) + strings.Repeat("x", 27) + calm(9):      "27s",
		calm(5) + "xx" + calm(23) + "xxxxxxxxxxxxxxxxxx": neverNormal,
	} {
		if got := outcomes(Analyze(episodes, loadOf(picture))); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", picture, got, want)
		}
	}
}

func TestTheCalmWhileABrokerStartsIsNoPartOfItsRecovery(t *testing.T) {
	restart := Step{Brokers: []int32{1}, At: at(5), Undoing: at(10), Ended: at(40)}
	episodes := Episodes([]Step{restart}, []Event{event(8, BrokerDown, 1), event(40, BrokerUp, 1)})

	got := outcomes(Analyze(episodes, loadOf(calm(5)+"x"+calm(33)+"xxx"+calm(9))))
	if !slices.Equal(got, []string{"2s"}) {
		t.Errorf("got %q, want the 2s from the broker's arrival", got)
	}
}

func TestTroubleGoesToTheFaultThatCausedIt(t *testing.T) {
	passing := Step{Brokers: []int32{1}, At: at(5), Undoing: at(30), Ended: at(31)}
	meanwhile := Step{Brokers: []int32{2}, At: at(15)}

	for name, c := range map[string]struct {
		episodes []*Episode
		picture  string
		want     []string
	}{
		"a blip just before the next": {faultsAt(5, 20), calm(17) + "x..xxxxxx" + calm(9), []string{"0s", "6s"}},
		"a return after another fault": {
			Episodes([]Step{passing, meanwhile}, nil), calm(5) + "xx" + calm(27) + "xxxxxx" + calm(9), []string{"10s", "0s"},
		},
	} {
		if got := outcomes(Analyze(c.episodes, loadOf(c.picture))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALoadHasNotRecoveredWhileAPartitionIsOffline(t *testing.T) {
	passing := []Event{event(5.2, BrokerDown, 0), event(14.5, BrokerUp, 0)}

	for name, c := range map[string]struct {
		partitions [][]int32
		events     []Event
		want       string
	}{
		"it has another replica": {[][]int32{{0, 1}}, passing, "0s"},
		"its broker returns":     {[][]int32{{1}, {0}}, passing, "10s"},
		"its broker stays down":  {[][]int32{{1}, {0}}, passing[:1], stillOffline},
	} {
		load := loadOf(calm(30))
		load.Offline = Offline(c.partitions, c.events)

		if got := outcomes(Analyze(faultsAt(5), load)); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPhasesShareOutTheSeconds(t *testing.T) {
	d := Analyze(faultsAt(40), loadOf(calm(40)+"ee3x"+calm(50)))[0]

	type figures struct {
		from, length    float64
		records, errors int64
		p99             time.Duration
	}
	for name, c := range map[string]struct {
		phase Phase
		want  figures
	}{
		"before": {d.Before, figures{10, 30, 30_000, 0, 10 * time.Millisecond}},
		"during": {d.During, figures{40, 4, 4_000, 14, time.Second}},
		"after":  {d.After, figures{44, 30, 30_000, 0, 10 * time.Millisecond}},
	} {
		p := c.phase
		got := figures{p.From.Sub(origin).Seconds(), p.Length.Seconds(), p.Records, p.Errors, p.P99.Round(c.want.p99 / 50)}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}

	if d.WriteGap != 3*time.Second {
		t.Errorf("got a write gap of %v, want 3s", d.WriteGap)
	}
}

func TestALongRunKeepsOnlyTheSecondsAroundItsEvents(t *testing.T) {
	const length, first, second = 20_000, 5_000, 15_000

	fast, slow := secondOf(0, 10*time.Millisecond), secondOf(0, time.Second)

	var journal Journal
	for number := range length {
		s := fast
		if number >= first && number < first+7 || number >= second {
			s = slow
		}
		if number == first || number == second {
			journal.Mark(at(float64(number)))
		}

		s.From, s.To = at(float64(number)), at(float64(number+1))
		journal.Add(s)
	}

	load := Load{Seconds: journal.Seconds(), From: origin, To: at(length), Due: thousandASecond}
	if len(load.Seconds) > 2000 {
		t.Errorf("got %d seconds, want at most 2,000", len(load.Seconds))
	}

	want := []string{"7s", notFollowed}
	if got := outcomes(Analyze(faultsAt(first, second), load)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

//go:build browser

// Package browser opens the HTML reports in headless Chromium.
package browser

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/report"
)

// page is a tab, driven over the DevTools protocol on a pipe.
type page struct {
	t        *testing.T
	commands *os.File
	answers  *bufio.Reader
	session  string
	id       int
	events   []message
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func open(t *testing.T) *page {
	flags := strings.Fields("--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run " +
		"--disable-background-networking --disable-component-update --disable-sync")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}

	chromium := kafkatest.Command(t, cmp.Or(os.Getenv("CHROMIUM"), "chromium"),
		append(flags, "--user-data-dir="+t.TempDir(), "about:blank")...)
	theirIn, commands, err := os.Pipe()
	kafkatest.Must(t, err)
	answers, theirOut, err := os.Pipe()
	kafkatest.Must(t, err)
	chromium.ExtraFiles = []*os.File{theirIn, theirOut}
	kafkatest.Must(t, chromium.Start())
	theirOut.Close()
	t.Cleanup(func() { _, _ = commands.Close(), chromium.Wait() }) // it ends with its pipe
	p := &page{t: t, commands: commands, answers: bufio.NewReader(answers)}
	target := kafkatest.Decode[struct{ TargetID string }](t, p.call("Target.createTarget", `{"url": "about:blank"}`))
	p.session = kafkatest.Decode[struct{ SessionID string }](t,
		p.call("Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, target.TargetID))).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		p.call(domain+".enable", "{}")
	}
	return p
}

func (p *page) next() message {
	data, err := p.answers.ReadString(0)
	kafkatest.Must(p.t, err)
	m := *kafkatest.Decode[message](p.t, strings.TrimSuffix(data, "\x00"))
	p.events = append(p.events, m)
	if m.Error != nil {
		p.t.Fatalf("%s", m.Error)
	}
	return m
}

func (p *page) call(method, params string) string {
	p.id++
	session := ""
	if p.session != "" {
		session = fmt.Sprintf(`"sessionId": %q,`, p.session)
	}
	fmt.Fprintf(p.commands, `{%s "id": %d, "method": %q, "params": %s}`+"\x00", session, p.id, method, params)
	for {
		if m := p.next(); m.ID == p.id {
			return string(m.Result)
		}
	}
}

func (p *page) evaluate(script string) string {
	encoded, _ := json.Marshal("String(" + script + ")")
	return kafkatest.Decode[struct{ Result struct{ Value string } }](p.t,
		p.call("Runtime.evaluate", `{"expression": `+string(encoded)+`}`)).Result.Value
}

// show loads a saved result's page, and fails on any console message or request.
func (p *page) show(saved []byte) {
	result, err := report.Read(saved)
	kafkatest.Must(p.t, err)
	p.showResult(result)
}

func (p *page) showResult(result report.Result) {
	var html strings.Builder
	kafkatest.Must(p.t, report.Write(&html, report.HTML, result))
	address := "file://" + kafkatest.WriteFile(p.t, "report.html", html.String())
	p.events = nil
	p.call("Page.navigate", fmt.Sprintf(`{"url": %q}`, address))
	kafkatest.Eventually(p.t, "the page has loaded",
		func() bool { return p.evaluate("location.href + document.readyState") == address+"complete" })

	requests := 0
	for _, event := range p.events {
		switch event.Method {
		case "Network.requestWillBeSent":
			requests++
		case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
			p.t.Errorf("%s: %s", event.Method, event.Params)
		}
	}

	if requests != 1 {
		p.t.Errorf("%d requests, and the page itself should be the only one", requests)
	}
}

const testdata = "../../report/testdata/"

func saved(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	kafkatest.Must(t, err)
	return data
}

func TestTablesSortByValueAndNamesStayText(t *testing.T) {
	const name = `<script>console.error(1)</script><img src=x>订单`
	p := open(t)
	p.show(bytes.ReplaceAll(saved(t, testdata+"v1/sweep.json"), []byte(`"name": "quickstart"`), []byte(`"name": "`+name+`"`)))
	if got := p.evaluate(`document.querySelector("h1").textContent`); got != "Sweep "+name {
		t.Errorf("got the heading %q, want the name as text", got)
	}
	const clickAndRead = `(() => {
		const title = [...document.querySelectorAll("th")].find(th => th.textContent === "records/s");
		title.click();
		const values = [...title.closest("table").tBodies[0].rows].map(row => +row.cells[title.cellIndex].textContent.replaceAll(",", ""));
		return values.slice(1).map((value, i) => Math.sign(value - values[i]));
	})()`
	if up, down := p.evaluate(clickAndRead), p.evaluate(clickAndRead); up != "1,1,1" || down != "-1,-1,-1" {
		t.Errorf("got the steps %s between rows, and then %s; want all rising, and then all falling", up, down)
	}
}

func TestAPlansNamesStayTextAndItsPartialCostsSortByValue(t *testing.T) {
	const name = `<img src=x onerror=console.error(1)>`
	plan := saved(t, testdata+"v1-plans/plan-mix.json")
	for _, old := range []string{`"orders"`, `"kafka.m7g.large"`} {
		plan = bytes.ReplaceAll(plan, []byte(old), []byte(`"`+name+`"`))
	}

	p := open(t)
	p.show(plan)
	if got := p.evaluate(`document.querySelector(".answer p").textContent`); !strings.Contains(got, name) {
		t.Errorf("got the answer %q, want the machine's name as text", got)
	}

	const sortWorkloadsByCost = `(() => {
		const table = [...document.querySelectorAll("th")].find(th => th.textContent === "share").closest("table");
		[...table.querySelectorAll("th")].find(th => th.textContent === "USD a month").click();
		return [...table.tBodies[0].rows].map(row => row.cells[0].textContent);
	})()`
	if got, want := p.evaluate(sortWorkloadsByCost), "customers,"+name+",clicks,audit"; got != want {
		t.Errorf("got the workloads %s, want %s", got, want)
	}
}

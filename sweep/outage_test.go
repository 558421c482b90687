package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// twelveRuns is never sent anywhere, because a stand-in takes the place of the runner.
const twelveRuns = "settings: {bootstrap-server: '127.0.0.1:1', num-records: 10}\nvary: {acks: [1, all]}\n"

// standIn answers for a running cluster, on the clock of synctest.
type standIn struct {
	each    time.Duration
	brokers func(try int) int // 0 if it is down; tries count from 1
	edit    func(try int, run *perf.Result)
	tries   int
}

func (c *standIn) measure(l load) (Once, error) {
	c.tries++
	brokers := 3
	if c.brokers != nil {
		brokers = c.brokers(c.tries)
	}
	if brokers == 0 || l.Settings["bootstrap-server"] == "127.0.0.1:2" {
		return Once{}, perf.ErrUnreachable
	}

	asked, _ := strconv.Atoi(l.Settings["replication-factor"])
	if err := settings.CheckReplication("--replication-factor", asked, brokers); err != nil {
		return Once{}, err
	}

	run := sketched(100, 10)
	run.Started = time.Now()
	run.Cluster = perf.Cluster{Kind: perf.Remote, Brokers: brokers}
	run.Settings = perf.Settings{"partitions": "6", "replication-factor": fmt.Sprint(cmp.Or(asked, settings.DefaultReplication(brokers)))}
	if c.edit != nil {
		c.edit(c.tries, run)
	}

	time.Sleep(c.each)
	return Once{Run: run}, nil
}

func (c *standIn) sweep(t *testing.T, text string, options Options) (result *Result, took time.Duration, err error) {
	t.Helper()
	scenario := mustParse(t, text)

	synctest.Test(t, func(*testing.T) {
		began := time.Now()
		s := sweeper{options: options, measure: c.measure}
		if err = s.prepare(scenario); err == nil {
			result, err = s.sweep(context.Background())
		}
		took = time.Since(began)
	})
	return result, took, err
}

func reopened(t *testing.T, result *Result) *Result {
	t.Helper()
	saved, err := json.Marshal(result)
	kafkatest.Must(t, err)
	return kafkatest.Decode[Result](t, string(saved))
}

// changesAt has three brokers except from one try to another.
func changesAt(from, to, brokers int) func(int) int {
	return func(try int) int {
		if try >= from && try <= to {
			return brokers
		}
		return 3
	}
}

func wantGoodRunsOnThreeBrokers(t *testing.T, result *Result) {
	t.Helper()
	for _, cell := range result.Experiments[0].Cells {
		for _, run := range cell.sound() {
			wantEqual(t, "brokers", run.Cluster.Brokers, 3)
			wantEqual(t, "replication", run.Settings["replication-factor"], "3")
			wantEqual(t, "replication of the cell", cell.Settings["replication-factor"], "3")
		}
	}
}

func TestASweepWaitsOutAShortOutage(t *testing.T) {
	for _, brokers := range []int{0, 2, 4} {
		cluster := standIn{brokers: changesAt(4, 9, brokers)}

		result, _, err := cluster.sweep(t, twelveRuns, Options{})

		kafkatest.Must(t, err)
		wantEqual(t, fmt.Sprintf("counts with %d brokers meanwhile", brokers), result.Count(), Counts{Total: 12, Done: 12})
		wantGoodRunsOnThreeBrokers(t, result)
	}
}

func TestASweepStopsInALongOutageAndResumesAfterIt(t *testing.T) {
	for _, c := range []struct {
		text    string
		brokers int
		want    string
	}{
		{twelveRuns, 0, "cannot be reached"},
		{twelveRuns, 2, "began on 3 brokers, and now replication 3 needs more than the cluster's 2 brokers"},
		{twelveRuns, 4, "began on 3 brokers, and now there are 4"},
		{"settings: {bootstrap-server: '127.0.0.1:1', num-records: 10, replication-factor: 3}\nvary: {acks: [1, all]}", 2, "began on 3"},
	} {
		saved := 0
		checkpoint := func(r *Result) error {
			saved = max(saved, r.Count().Done-r.Count().Failed)
			return nil
		}

		broken := standIn{brokers: changesAt(4, 1e6, c.brokers)}
		stopped, took, err := broken.sweep(t, c.text, Options{Checkpoint: checkpoint})

		wantText(t, "error", fmt.Sprint(err), c.want)
		wantEqual(t, "bad input", errors.Is(err, perf.ErrBadInput), false)
		wantEqual(t, "time waited", took, outagePatience)
		wantEqual(t, "counts", stopped.Count(), Counts{Total: 12, Done: 4, Failed: 1})
		wantEqual(t, "runs saved", saved, 3)

		still, took, err := broken.sweep(t, c.text, Options{Resume: reopened(t, stopped)})

		wantText(t, "error of resuming too soon", fmt.Sprint(err), c.want)
		wantEqual(t, "time waited on resuming", took, 0)
		wantGoodRunsOnThreeBrokers(t, still)

		var healed standIn
		whole, _, err := healed.sweep(t, c.text, Options{Resume: reopened(t, still)})

		kafkatest.Must(t, err)
		wantEqual(t, "runs after resuming", healed.tries, 9)
		wantEqual(t, "counts after resuming", whole.Count(), Counts{Total: 12, Done: 12})
	}
}

func TestAnAddressThatNeverAnsweredIsNoOutage(t *testing.T) {
	const text = "runs: 2\nsettings: {num-records: 10}\nexperiments:\n" +
		"  - {name: good, settings: {bootstrap-server: '127.0.0.1:1'}}\n" +
		"  - {name: bad, settings: {bootstrap-server: '127.0.0.1:2'}}\n"

	var options Options
	for range 2 {
		result, took, err := new(standIn).sweep(t, text, options)

		kafkatest.Must(t, err)
		wantEqual(t, "time waited", took, 0)
		wantEqual(t, "counts", result.Count(), Counts{Total: 4, Done: 4, Failed: 2})
		options.Resume = reopened(t, result)
	}
}

func TestARunWithAnOutageIsNoSampleAndIsMadeAgain(t *testing.T) {
	cluster := standIn{edit: func(try int, run *perf.Result) {
		if try == 2 {
			run.Verdict.Limiter = perf.ByOutage
			run.Produce.BytesPerSec = 1
		}
	}}

	first, _, err := cluster.sweep(t, twelveRuns, Options{})

	kafkatest.Must(t, err)
	wantEqual(t, "counts", first.Count(), Counts{Total: 12, Done: 12, Failed: 1})
	for _, cell := range first.Experiments[0].Cells {
		wantEqual(t, "lowest rate", cell.Summary.BytesPerSec.Low, 100e6)
	}

	whole, _, err := cluster.sweep(t, twelveRuns, Options{Resume: reopened(t, first)})

	kafkatest.Must(t, err)
	wantEqual(t, "runs in all", cluster.tries, 13)
	wantEqual(t, "counts after resuming", whole.Count(), Counts{Total: 12, Done: 12})
}

func TestResumingKeepsOnlyTheGoodMixesAndSearches(t *testing.T) {
	mix := func(limiter perf.Limiter) *perf.MixResult {
		part := paced(10, 0)
		part.Verdict.Limiter = limiter
		return &perf.MixResult{Workloads: []perf.WorkloadResult{{Name: "w0", Run: paced(10, 0)}, {Name: "w1", Run: part}}}
	}
	search := func(limiter perf.Limiter, confirmed bool) Once {
		steps := []*perf.Result{madeUp(1, 1, 1, perf.ByOutage), paced(10, 0)} // The second repeats the first.
		trials := []Trial{{}, {Answer: true}}
		return Once{Limit: &Limit{Confirmed: confirmed, Limiter: limiter, Conclusion: "unconfirmed", Steps: steps, Trials: trials}}
	}

	for text, runs := range map[string][]Once{
		manyWorkloads(2): {{Mix: mix(perf.ByOutage)}, {Mix: mix(perf.ByThrottle)}, {Mix: mix(perf.ByOutage)}},
		"mode: limit":    {search(perf.ByOutage, true), search(perf.ByCluster, true), search(perf.ByCluster, false)},
	} {
		earlier, resumed := prepared(t, text), prepared(t, text)
		e := &earlier.Experiments[0]
		e.addFailure(&e.Cells[0], "it could not connect")
		for _, once := range runs {
			e.add(&e.Cells[0], once)
		}
		wantEqual(t, "counts before", earlier.Count(), Counts{Total: 6, Done: 4, Failed: 3})

		kafkatest.Must(t, resumed.adopt(reopened(t, earlier), newBaseline()))

		cell := resumed.Experiments[0].Cells[0]
		wantEqual(t, "counts after", resumed.Count(), Counts{Total: 6, Done: 1})
		wantEqual(t, "mixes and searches", len(cell.Mixes)+len(cell.Limits), 1)
	}
}

func TestANamedTopicMustKeepItsShape(t *testing.T) {
	cluster := standIn{edit: func(try int, run *perf.Result) {
		if try > 2 {
			run.Settings["partitions"] = "12"
		}
	}}

	result, _, err := cluster.sweep(t, "settings: {bootstrap-server: '127.0.0.1:1', num-records: 10, topic: orders}", Options{})

	wantText(t, "error", fmt.Sprint(err), "had 6 partitions at replication 3 in the cell's first run, and now has 12")
	wantEqual(t, "partitions of the cell", result.Experiments[0].Cells[0].Settings["partitions"], "6")
}

func TestTheFirstRunFixesTheReplicationOfEveryTopicThatKperfMakes(t *testing.T) {
	cell := &mustPrepare(t, `settings: {bootstrap-server: '127.0.0.1:1', duration: 1s}
workloads:
  - {name: open}
  - {name: stated, settings: {replication-factor: 1}}
  - {name: named, settings: {topic: orders}}
  - {name: written, mode: produce}
  - {name: reader, mode: consume, settings: {topic: written, replication-factor: 1}}
`).Cells[0]
	first := newBaseline()
	kafkatest.Must(t, first.admitBrokers(cell.address(), 2))

	resolved, err := first.pinned(cell).resolve()
	kafkatest.Must(t, err)

	var factors []int
	for _, config := range resolved.configs {
		factors = append(factors, config.Replication)
	}
	wantEqual(t, "replication factors", fmt.Sprint(factors), "[2 1 0 1 1]")
}

func TestASweepResumedOnFewerBrokersSendsNothing(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	scenario := mustParse(t, "runs: 1\nsettings: {num-records: 10, bootstrap-server: '"+fake.Address+"'}")
	first, err := Run(t.Context(), new(perf.Runner), scenario, Options{})
	kafkatest.Must(t, err)

	kafkatest.Must(t, fake.RemoveNode(2))
	scenario.Experiments[0].Runs = 3
	resumed, err := Run(t.Context(), new(perf.Runner), scenario, Options{Resume: reopened(t, first)})

	wantText(t, "error", fmt.Sprint(err), "began on 3 brokers, and now replication 3 needs more")
	wantEqual(t, "counts", resumed.Count(), Counts{Total: 3, Done: 2, Failed: 1})
	wantGoodRunsOnThreeBrokers(t, resumed)
}

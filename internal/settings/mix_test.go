package settings

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
)

// resolveMix takes each workload as "NAME MODE setting=value ...".
func resolveMix(shared string, workloads ...string) (*Mix, error) {
	var drafts []Draft
	for _, text := range workloads {
		name, rest, _ := strings.Cut(text, " ")
		mode, pairs, _ := strings.Cut(rest, " ")
		drafts = append(drafts, Draft{Name: name, Mode: Mode(mode), Settings: kafkatest.Settings(pairs)})
	}
	return ResolveMix(Draft{Settings: kafkatest.Settings(shared)}, drafts)
}

func mustResolveMix(t *testing.T, shared string, workloads ...string) *Mix {
	t.Helper()
	mix, err := resolveMix(shared, workloads...)
	kafkatest.Must(t, err)
	return mix
}

// ofEach lists the value of a setting in each workload, with a dash where it has none.
func ofEach(mix *Mix, name string) string {
	var values []string
	for _, c := range mix.Workloads {
		value, ok := c.Effective[name]
		if !ok {
			value = "-"
		}
		values = append(values, value)
	}
	return strings.Join(values, " ")
}

func TestWorkloadsInheritTheSharedSettingsThatTheyCanUse(t *testing.T) {
	for _, c := range []struct {
		name, shared  string
		workloads     []string
		setting, want string
	}{
		{"default", "", []string{"a", "b"}, "linger", "5ms 5ms"},
		{"shared", "linger=9ms", []string{"a", "b produce"}, "linger", "9ms 9ms"},
		{"own", "linger=9ms", []string{"a e2e linger=1ms", "b"}, "linger", "1ms 9ms"},
		{"own in another spelling", "linger=9ms", []string{"a e2e linger.ms=1", "b"}, "linger", "1ms 9ms"},
		{"of no use to one", "consumers=3", []string{"a", "b produce", "c consume"}, "consumers", "3 - 3"},
		{"of the cluster", "brokers=2", []string{"a", "b"}, "replication-factor", "2 2"},
		{"of a search", "confirm=9s", []string{"a"}, "confirm", "-"},
		{"group as a prefix", "group=g", []string{"a", "b e2e group=own", "c"}, "group", "g-1 own g-3"},
		{"group of a lone workload", "group=g", []string{"a"}, "group", "g"},
		{"transactional id as a prefix", "transactional-id=t", []string{"a", "b"}, "transactional-id", "t-1 t-2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			mix := mustResolveMix(t, c.shared, c.workloads...)

			wantEqual(t, c.setting, ofEach(mix, c.setting), c.want)
		})
	}
}

func TestASharedExpectationGoesToTheWorkloadsThatHaveItsFigure(t *testing.T) {
	shared := Draft{Expect: []string{"lost==0", "p99<1s", "throughput>1"}}
	workloads := []Draft{{Name: "a", Expect: []string{"p99<1s"}}, {Name: "b", Mode: Produce}, {Name: "c", Mode: Consume}}

	mix, err := ResolveMix(shared, workloads)
	kafkatest.Must(t, err)

	for i, want := range []string{"p99<1s lost==0 throughput>1", "p99<1s throughput>1", "throughput>1"} {
		var texts []string
		for _, e := range mix.Workloads[i].Expectations {
			texts = append(texts, e.Text)
		}

		wantEqual(t, "expectations of "+workloads[i].Name, strings.Join(texts, " "), want)
	}
}

func TestWorkloadsThatCannotRunTogetherAreRefused(t *testing.T) {
	for _, c := range []struct {
		shared    string
		workloads []string
		want      string
	}{
		{"", nil, "workloads is empty"},
		{"consumers=2", []string{"a produce"}, "consumers does not apply to produce"},
		{"warmup-records=5", []string{"a"}, "workloads warm up together"},
		{"workers=2 duration=1s", []string{"a"}, "workers share a running cluster"},
		{"", []string{"a e2e workers=2"}, "workers is a setting of the whole run"},
		{"workers=3 worker=0 run-id=r bootstrap-server=k:1 duration=1s", []string{"a e2e partitions=2"}, "and a has only 2"},
		{"confirm=soon", []string{"a"}, "--confirm"},
		{"", []string{"a e2e max-throughput=5"}, "max-throughput is a setting of the whole run"},
		{"", []string{"a e2e transactional-id=t", "b e2e transactional-id=t"}, "they would fence each other"},
		{"group=g", []string{"a", "b e2e group=g-1"}, "b has the same group as a"},
		{"topic=t", []string{"a e2e partitions=2", "b e2e partitions=3"}, "b shares its topic, whose partitions is 2"},
		{"duration=10s", []string{"a", "b e2e start-after=10s"}, "b would start after 10s, and the run lasts only 10s"},
	} {

		t.Run(c.want, func(t *testing.T) {
			_, err := resolveMix(c.shared, c.workloads...)

			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v, want one with %q", err, c.want)
			}
		})
	}
}

func TestWorkloadsKnowWhoElseUsesTheirTopic(t *testing.T) {
	for _, c := range []struct {
		name      string
		workloads []string
		want      []Place
		topics    string
	}{
		{"topics of their own", []string{"a", "b"},
			[]Place{{Name: "a"}, {Name: "b"}}, "- -"},
		{"a temporary topic", []string{"a produce", "b consume topic=a"},
			[]Place{{Name: "a", ReadByOthers: true}, {Name: "b", TopicOf: "a", Fed: true}}, "- -"},
		{"that of a later workload", []string{"b consume topic=a", "a produce"},
			[]Place{{Name: "b", TopicOf: "a", Fed: true}, {Name: "a", ReadByOthers: true}}, "- -"},
		{"a named topic", []string{"a e2e topic=t", "b produce topic=t"},
			[]Place{{Name: "a", Fed: true}, {Name: "b", Fed: true, ReadByOthers: true}}, "t t"},
		{"a topic that has its workload's name", []string{"a produce topic=a", "b consume topic=a"},
			[]Place{{Name: "a", ReadByOthers: true}, {Name: "b", Fed: true}}, "a a"},
	} {

		t.Run(c.name, func(t *testing.T) {
			mix := mustResolveMix(t, "", c.workloads...)

			wantEqual(t, "topics", ofEach(mix, "topic"), c.topics)
			for i, want := range c.want {
				want.NamedAt = "workload " + want.Name
				wantEqual(t, "place of "+want.Name, mix.Workloads[i].Place, want)
			}
		})
	}
}

func TestAnyUserOfATopicMayShapeIt(t *testing.T) {
	for _, c := range []struct{ name, shared, writer, reader, setting, want string }{
		{"the writer", "", "partitions=2", "", "partitions", "2 2 6"},
		{"the reader", "", "", "partitions=2", "partitions", "2 2 6"},
		{"one over the shared value", "partitions=9", "", "partitions=2", "partitions", "2 2 9"},
		{"both in different spellings", "", "partitions=1k", "partitions=1000", "partitions", "1000 1000 6"},
		{"a setting of the records", "", "", "consumers=2", "consumers", "1 2 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			mix := mustResolveMix(t, c.shared, "a e2e "+c.writer, "b consume topic=a "+c.reader, "apart")

			wantEqual(t, c.setting, ofEach(mix, c.setting), c.want)
		})
	}
}

func TestWorkloadsShareOneClock(t *testing.T) {
	const timed = "duration=10s warmup=2s"

	for _, c := range []struct {
		name, shared, a, b string
		run                time.Duration
		durations, warmups string
	}{
		{"defaults", "", "", "", 5 * time.Second, "5s 5s", "1s 1s"},
		{"given", timed, "", "", 10 * time.Second, "10s 10s", "2s 2s"},
		{"a duration with no warm-up", "duration=10s", "", "", 10 * time.Second, "10s 10s", "- -"},
		{"a late start", timed, "", "start-after=4s", 10 * time.Second, "10s 6s", "2s -"},
		{"an early end", timed, "", "duration=3s", 10 * time.Second, "10s 3s", "2s 2s"},
		{"an end beyond the run's", timed, "", "start-after=8s duration=3s", 10 * time.Second, "10s 2s", "2s -"},
		{"a backlog", timed, "", "backlog=1MB", 10 * time.Second, "10s 10s", "2s -"},
		{"a count beside a default", "", "", "num-records=10", 5 * time.Second, "5s 5s", "1s 1s"},
		{"ends of their own", "", "duration=3s", "num-records=10", 0, "3s -", "- -"},
	} {

		t.Run(c.name, func(t *testing.T) {
			mix := mustResolveMix(t, c.shared, "a e2e "+c.a, "b e2e "+c.b)

			wantEqual(t, "duration of the run", mix.Duration, c.run)
			wantEqual(t, "durations", ofEach(mix, "duration"), c.durations)
			wantEqual(t, "warm-ups", ofEach(mix, "warmup"), c.warmups)
		})
	}
}

func TestOnlyADurationOfItsOwnIsCutWithANote(t *testing.T) {
	mix := mustResolveMix(t, "duration=10s", "a e2e start-after=8s", "b e2e start-after=8s duration=3s")

	wantEqual(t, "notes of a", fmt.Sprint(mix.Workloads[0].Notes), "[]")
	wantEqual(t, "notes of b", fmt.Sprint(mix.Workloads[1].Notes),
		"[{setting-adjusted duration (--duration) is 2s, because the run ends then.}]")
}

func TestMaxThroughputIsSharedOut(t *testing.T) {
	for _, c := range []struct {
		name, most string
		workloads  []string
		caps       string
		headroom   float64
	}{
		{"room for all", "1000", []string{"a e2e throughput=100", "b e2e throughput=300"}, "250 750", 2.5},
		{"too much asked", "1000", []string{"a e2e throughput=1000", "b e2e throughput=3000"}, "250 750", 0.25},
		{"no rates", "1000", []string{"a", "b"}, "500 500", math.Inf(1)},
		{"the rest for those with no rate", "1000", []string{"a e2e throughput=500", "b", "c"}, "500 250 250", 1.8},
		{"a tenth for one with no rate", "1000", []string{"a e2e throughput=1800", "b"}, "900 100", 0.5},
		{"a ramp at its peak", "1000", []string{"a e2e throughput=300..1", "b e2e throughput=1..100"}, "750 250", 2.5},
		{"readers apart from writers", "1000", []string{"a e2e throughput=100", "b consume throughput=500"}, "1000 1000", 2},
		{"records under a cap in bytes", "8MB/s",
			[]string{"a e2e throughput=500 record-size=2KB", "b e2e throughput=3MB/s"}, "2MB/s 6MB/s", 2},
		{"bytes under a cap in records", "8000",
			[]string{"a e2e throughput=1MB/s record-size=500", "b e2e throughput=2000"}, "4000 4000", 2},
	} {

		t.Run(c.name, func(t *testing.T) {
			mix := mustResolveMix(t, "max-throughput="+c.most, c.workloads...)
			kafkatest.Must(t, mix.Load())

			wantEqual(t, "caps", ofEach(mix, "max-throughput"), c.caps)
			wantEqual(t, "cap of the mix", mix.Effective["max-throughput"], c.most)
			wantEqual(t, "headroom", mix.Headroom(), c.headroom)
		})
	}
}

func TestAMixWithNoCapHasEndlessHeadroom(t *testing.T) {
	mix := mustResolveMix(t, "", "a e2e throughput=100", "b")
	kafkatest.Must(t, mix.Load())

	wantEqual(t, "caps", ofEach(mix, "max-throughput"), "- -")
	wantEqual(t, "headroom", mix.Headroom(), math.Inf(1))
}

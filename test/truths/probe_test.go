//go:build truths

package truths

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/cluster/link"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/report"
)

// clusterToProbe starts a cluster whose links a test can change.
func clusterToProbe(t *testing.T, spec cluster.Spec) (running *cluster.Running, address string) {
	t.Helper()
	spec.Relayed = true
	spec.MaxDisk = 1e9

	running, err := cluster.Start(t.Context(), spec)
	kafkatest.Must(t, err)
	t.Cleanup(running.Stop)
	return running, strings.Join(running.Addresses, ",")
}

// runProbe probes a cluster, and checks what must hold whatever its state is.
func runProbe(t *testing.T, address string) *probe.Result {
	t.Helper()
	process := kperf.Command(t, "probe --format json --bootstrap-server "+address)
	_ = process.Run() // The exit code is checked against the result.
	if process.Out.Len() == 0 {
		t.Fatalf("got no result, and the error %s", &process.Err)
	}

	r := kafkatest.Decode[probe.Result](t, process.Out.String())
	if got, want := process.ProcessState.ExitCode(), 3*min(1, len(r.Suspects)); got != want {
		t.Errorf("got exit code %d with the suspects %v, want %d", got, r.Suspects, want)
	}
	if r.Seconds >= 20 {
		t.Errorf("got a probe of %.1f s, want under 20", r.Seconds)
	}

	t.Logf("%.1f s, %v, %v", r.Seconds, r.Findings, r.Warnings)
	return r
}

func probedTopics(t *testing.T, address string) []string {
	t.Helper()
	listed, err := kadm.NewClient(kafkatest.Client(t, address)).ListTopics(t.Context())
	kafkatest.Must(t, err)
	return listed.Names()
}

// probeSuspects probes three brokers behind links of 6 MB/s, one of which may have been slowed to 0.2 MB/s.
// If none was, slowed is -1.
func probeSuspects(t *testing.T, slow bool) (suspects []int32, slowed int32) {
	t.Helper()
	running, address := clusterToProbe(t, cluster.Spec{Brokers: 3, Link: link.Shape{BytesPerSec: 6e6}})

	slowed = -1
	if slow {
		slowed = 1
		kafkatest.Must(t, running.Links.Slow(slowed, 0.2e6))
	}

	suspects = runProbe(t, address).Suspects
	if left := probedTopics(t, running.Addresses[0]); len(left) > 0 {
		t.Errorf("got the topics %v, want none left behind", left)
	}
	return suspects, slowed
}

func suspectsText(suspects []int32) string {
	if len(suspects) == 0 {
		return "nobody"
	}
	return "broker " + strings.Trim(fmt.Sprint(suspects), "[]")
}

func TestAProbeNamesTheBrokerWithASlowLink(t *testing.T) {
	t.Parallel()
	suspects, slowed := probeSuspects(t, true)
	note(t, ofBlame, "`probe`, where one broker has a slow link", suspectsText([]int32{slowed}), suspectsText(suspects))

	if !slices.Equal(suspects, []int32{slowed}) {
		t.Errorf("got the suspects %v, want only %d", suspects, slowed)
	}
}

func TestAProbeNamesNobodyBehindEqualLinks(t *testing.T) {
	t.Parallel()
	suspects, _ := probeSuspects(t, false)
	note(t, ofBlame, "`probe`, where all brokers are alike", suspectsText(nil), suspectsText(suspects))

	if suspects == nil || len(suspects) > 0 {
		t.Errorf("got the suspects %#v, want an empty list", suspects)
	}
}

func TestAProbeTellsDistanceFromSickness(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		extra time.Duration // on the link of broker 3
		want  []int32
	}{
		"one zone further": {2 * time.Millisecond, nil},
		"one far slower":   {200 * time.Millisecond, []int32{3}},
		"one frozen":       {time.Hour, []int32{3}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running, address := clusterToProbe(t, cluster.Spec{Brokers: 5, Link: link.Shape{RoundTrip: 50 * time.Millisecond}})
			kafkatest.Must(t, running.Links.Delay(3, c.extra))

			r := runProbe(t, address)
			if !slices.Equal(r.Suspects, c.want) {
				t.Errorf("got %v, want the suspects %v", r.Findings, c.want)
			}
			if got := *r.Brokers[0].RoundTripMs; got < 50 {
				t.Errorf("got a round trip of %v ms, want at least the link's 50", got)
			}
		})
	}
}

// probeUnderWay starts a probe, and returns once it has a topic.
func probeUnderWay(t *testing.T, address string) *kafkatest.Process {
	t.Helper()
	process := kperf.Command(t, "probe --format json --bootstrap-server "+address)
	kafkatest.Must(t, process.Start())
	kafkatest.Eventually(t, "the probe has a topic", func() bool { return len(probedTopics(t, address)) > 0 })
	return process
}

func TestAProbeThatIsEndedLeavesOnlyWhatCleanupFinds(t *testing.T) {
	t.Parallel()
	_, address := clusterToProbe(t, cluster.Spec{Brokers: 3})

	interrupted := probeUnderWay(t, address)
	kafkatest.Must(t, interrupted.Process.Signal(os.Interrupt))
	r := kafkatest.Decode[probe.Result](t, interrupted.Expect(130))
	if left := probedTopics(t, address); len(left) > 0 || !r.Interrupted {
		t.Fatalf("got the topics %v and interrupted=%v after Ctrl-C, want none and true", left, r.Interrupted)
	}

	killed := probeUnderWay(t, address)
	kafkatest.Must(t, killed.Process.Kill())
	killed.Expect(-1)
	listed := kperf.Command(t, "cleanup --yes --bootstrap-server "+address).Expect(0)
	if left := probedTopics(t, address); len(left) > 0 || !strings.Contains(listed, "-probe-") {
		t.Errorf("got %q from cleanup and the topics %v, want the probe's listed and none left", listed, left)
	}
}

func TestAProbeNamesARealBrokerThatIsDeadAndThenSlowOnlyAsAFollower(t *testing.T) {
	t.Parallel()
	running, address := clusterToProbe(t, cluster.Spec{Kind: cluster.Kafka, Brokers: 3, KafkaHome: home, BrokerConfigs: map[string]string{
		"min.insync.replicas":            "3",
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true",
	}})

	// On a busy machine, a JVM's very first fetch as a follower can take longer than a probe.
	// The topic is named, because a temporary one's lease would leave __consumer_offsets.
	kperf.Command(t, "produce --topic warm --num-records 600 --batch-size 0 --bootstrap-server "+address).Expect(0)
	_, err := kadm.NewClient(kafkatest.Client(t, address)).DeleteTopic(t.Context(), "warm")
	kafkatest.Must(t, err)

	folder := filepath.Join(running.Dir, "broker-3")
	text, err := os.ReadFile(filepath.Join(folder, "pid"))
	kafkatest.Must(t, err)
	pid, err := strconv.Atoi(string(text))
	kafkatest.Must(t, err)
	broker, err := os.FindProcess(pid)
	kafkatest.Must(t, err)
	kafkatest.Must(t, broker.Kill())

	// The cluster holds no topic, so once it has noticed, only its registry knows of the broker.
	awaitLiveBrokers(t, running.Addresses[0], 2)
	admin := kadm.NewClient(kafkatest.Client(t, running.Addresses[0]))
	rights := kadm.NewACLs().Allow("User:ANONYMOUS").AllowHosts("*").Topics("kperf-").ResourcePatternType(kadm.ACLPatternPrefixed)
	_, err = admin.CreateACLs(t.Context(), rights.Operations(kadm.OpCreate, kadm.OpWrite))
	kafkatest.Must(t, err)
	awaitLiveBrokers(t, running.Addresses[1], 2)
	kafkatest.Eventually(t, "the ACLs are in force", func() bool {
		found, err := admin.DescribeACLs(t.Context(), rights)
		return err == nil && len(found[0].Described) > 0
	})

	r := runProbe(t, address)
	wantOnlySuspect(t, r, 3, probe.Down)
	if left := probedTopics(t, running.Addresses[0]); len(left) > 0 || r.WrittenBytes > 0 {
		t.Errorf("got the topics %v and %d bytes written, want neither without the right to delete", left, r.WrittenBytes)
	}
	_, err = admin.CreateACLs(t.Context(), rights.Operations(kadm.OpDelete))
	kafkatest.Must(t, err)

	// Its fetches now wait for more bytes than will come.
	settings, err := os.ReadFile(filepath.Join(folder, "server.properties"))
	kafkatest.Must(t, err)
	file := kafkatest.WriteFile(t, "server.properties", string(settings)+"replica.fetch.min.bytes=50000000\nreplica.fetch.wait.max.ms=25000\n")
	restarted := kafkatest.Command(t, "java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(home, "libs", "*"), "kafka.Kafka", file)
	kafkatest.Must(t, restarted.Start())
	defer restarted.Expect(-1)
	defer func() { _ = restarted.Process.Kill() }() // If it has ended already, its exit code says so.

	awaitLiveBrokers(t, running.Addresses[0], 3)
	awaitLiveBrokers(t, running.Addresses[1], 3)
	awaitLiveBrokers(t, running.Addresses[2], 3)
	wantOnlySuspect(t, runProbe(t, address), 3, probe.SlowFollower)
}

func awaitLiveBrokers(t *testing.T, address string, count int) {
	t.Helper()
	seed := kafkatest.Client(t, address).SeedBrokers()[0]
	kafkatest.Eventually(t, strconv.Itoa(count)+" brokers are live", func() bool {
		response, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), seed)
		return err == nil && len(response.Brokers) == count
	})
}

func wantOnlySuspect(t *testing.T, r *probe.Result, broker int32, symptom probe.Symptom) {
	t.Helper()
	if len(r.Findings) != 1 || r.Findings[0].Broker != broker || r.Findings[0].Symptom != symptom {
		t.Errorf("got %v, want only broker %d, as %s", r.Findings, broker, symptom)
		var text strings.Builder
		kafkatest.Must(t, report.Write(&text, report.Markdown, r))
		t.Log(&text)
	}
}

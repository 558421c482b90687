//go:build kafka

package kafka

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
)

// serve runs a class of the oldest Kafka until the test ends, and returns when it listens.
func serve(t *testing.T, class, config string, port int) {
	t.Helper()
	process := kafkatest.Command(t, "java", "-Xmx256M", "-XX:TieredStopAtLevel=1",
		"-cp", filepath.Join(os.Getenv("OLDEST_KAFKA"), "libs", "*"), class, kafkatest.WriteFile(t, "server.properties", config))
	kafkatest.Must(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })

	kafkatest.Eventually(t, class+" listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

func startOldest(t *testing.T) (address string) {
	ports := kafkatest.FreePorts(t, 2)
	address = fmt.Sprint("127.0.0.1:", ports[1])

	serve(t, "org.apache.zookeeper.server.ZooKeeperServerMain",
		fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\n", t.TempDir(), ports[0]), ports[0])
	serve(t, "kafka.Kafka", fmt.Sprintf(`listeners=PLAINTEXT://%s
zookeeper.connect=127.0.0.1:%d
zookeeper.session.timeout.ms=60000
log.dirs=%s
log.cleaner.enable=false
delete.topic.enable=true
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
`, address, ports[0], t.TempDir()), ports[1])

	kafkatest.Eventually(t, "the broker has registered", func() bool {
		brokers, err := admin(t, address).ListBrokers(t.Context())
		return err == nil && len(brokers) == 1
	})
	return address
}

func TestTheMainCommandsWorkOnTheOldestKafka(t *testing.T) {
	t.Parallel()
	address := startOldest(t)
	there := " --bootstrap-server " + address

	for _, flags := range []string{"--engine batch", "--key-distribution range --compression lz4", "--acks 0"} {
		measure(t, "produce --topic old --num-records 1000 %s%s", flags, there)
	}
	expectStored(t, address, "old", 3000)

	for _, engine := range []string{"batch", "client"} {
		if got := measure(t, "consume --topic old --num-records 3000 --engine %s --group %[1]s%s", engine, there).Consume.Records; got != 3000 {
			t.Errorf("%s: got %d records read, want 3000", engine, got)
		}
	}
	if got := measure(t, "e2e --num-records 1000 --transaction-duration 1s%s", there).Consume.Records; got != 1000 {
		t.Errorf("e2e: got %d records read, want 1000", got)
	}

	for _, kind := range []string{"consumer", "share"} {
		process := kperf.Command(t, "consume --topic old --num-records 1 --group-type "+kind+there)
		if err := process.Run(); err == nil || !strings.Contains(process.Err.String(), "the cluster does not offer") {
			t.Errorf("%s: got %v and %q, want an error that the cluster lacks such groups", kind, err, &process.Err)
		}
	}

	for _, line := range []string{
		"inspect --topic old --window 10ms --capture old.jsonl", "probe", "cleanup", "sweep --vary acks=1,all --runs 1 --num-records 100",
	} {
		kperf.Command(t, line+there).Expect(0)
	}
}

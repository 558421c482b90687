package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/kperf/kperf/internal/units"
)

// Managed are the broker settings that keep the cluster on loopback and in its own folder. Users cannot set them.
var Managed = []string{
	"advertised.listeners", "broker.id", "controller.listener.names", "controller.quorum.voters", "listeners",
	"log.dir", "log.dirs", "metadata.log.dir", "node.id", "process.roles",
}

func (c *Cluster) serverProperties(config Config, b *node) string {
	replicas := strconv.Itoa(min(config.Brokers, 3))
	properties := map[string]string{
		"node.id":                                  strconv.Itoa(b.id),
		"process.roles":                            "broker",
		"listeners":                                "PLAINTEXT://" + b.address,
		"controller.listener.names":                "CONTROLLER",
		"controller.quorum.voters":                 fmt.Sprintf("%d@%s", c.controller.id, c.quorum),
		"listener.security.protocol.map":           "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"log.dirs":                                 filepath.ToSlash(filepath.Join(b.dir, "data")),
		"group.initial.rebalance.delay.ms":         "0",
		"offsets.topic.num.partitions":             "3",
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.num.partitions":     "3",
		"transaction.state.log.replication.factor": replicas,
		"transaction.state.log.min.isr":            "1",

		"share.coordinator.state.topic.num.partitions":     "3",
		"share.coordinator.state.topic.replication.factor": replicas,
		"share.coordinator.state.topic.min.isr":            "1",

		// A sweep deletes a topic after each run, and their files must not pile up.
		"log.segment.delete.delay.ms":     "0",
		"log.initial.task.delay.ms":       "0",
		"log.retention.check.interval.ms": "5000",
	}

	isBroker := b.id != loneControllerID
	switch {
	case !isBroker:
		properties["process.roles"] = "controller"
		properties["listeners"] = "CONTROLLER://" + c.quorum
	case b == c.controller:
		properties["process.roles"] = "broker,controller"
		properties["listeners"] += ",CONTROLLER://" + c.quorum
	}

	if isBroker && len(config.Racks) > 0 {
		properties["broker.rack"] = config.Racks[b.id-1]
	}
	if isBroker && config.Links != nil {
		const usualFetchBytes = 10 * units.MiB
		properties["advertised.listeners"] = "PLAINTEXT://" + b.advertised
		properties["replica.fetch.response.max.bytes"] = fmt.Sprint(config.Links.Shape().FetchBytes(usualFetchBytes))
	}

	given := map[string]string{}
	maps.Copy(given, config.BrokerConfigs)
	if isBroker && config.ConfigsOf != nil {
		maps.Copy(given, config.ConfigsOf(b.id))
	}

	for name, value := range given {
		if name == "listeners" { // These are added to the ones that the cluster needs.
			value = properties[name] + "," + value
		}
		properties[name] = value
	}

	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", escape(name), escape(properties[name]))
	}
	return text.String()
}

// escape writes everything that a properties file could misread as \uXXXX.
func escape(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= ' ' || unit > '~' || strings.ContainsRune(`\=:#!`, rune(unit)) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		} else {
			out.WriteByte(byte(unit))
		}
	}
	return out.String()
}

// javaFlags returns the defaults of kafka-server-start.sh, or behind slow links those of a JVM that is warm in seconds.
func (c Config) javaFlags(n *node) []string {
	if n.id == loneControllerID { // It has little to do, and should leave the machine to the brokers.
		return []string{"-Xmx512M", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}
	}

	heap := "-Xmx1G -Xms1G"
	flags := []string{
		"-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20",
		"-XX:-UseDynamicNumberOfCompilerThreads", // FindCompilers then needs to look only once.
	}

	if c.Links.Shape().Slow() {
		heap = "-Xmx768M -Xms256M"
		flags = append(flags, "-XX:TieredStopAtLevel=1")
	}
	return append(strings.Fields(cmp.Or(os.Getenv("KAFKA_HEAP_OPTS"), heap)), flags...)
}

// brokerFolder and a broker's id name its folder.
const brokerFolder = "broker-"

// layOut gives each broker its folder, its port and its link, and the controller a port.
func layOut(ctx context.Context, config Config) (*Cluster, error) {
	var held []net.Listener // Each port is held until all are chosen, so that they differ.
	defer func() {
		for _, listener := range held {
			listener.Close()
		}
	}()

	reserve := func(port int) (string, error) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil {
			return "", err
		}
		held = append(held, listener)
		return listener.Addr().String(), nil
	}

	c := &Cluster{}
	for i := range config.Brokers {
		port := config.Port
		if port > 0 {
			port += i
		}

		b := &node{id: i + 1, dir: filepath.Join(config.Dir, fmt.Sprint(brokerFolder, i+1))}
		var err error
		b.address, b.advertised, err = config.Links.Front(int32(b.id), port, reserve)
		if err != nil {
			return nil, err
		}
		c.brokers = append(c.brokers, b)
	}

	c.controller = c.brokers[0]
	c.nodes = slices.Clone(c.brokers)
	if config.Drilled {
		c.controller = &node{id: loneControllerID, dir: filepath.Join(config.Dir, "controller")}
		c.nodes = append(c.nodes, c.controller)
	}

	var err error
	c.quorum, err = reserve(0)
	return c, err
}

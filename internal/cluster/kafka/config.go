package kafka

import (
	"context"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Managed are the broker settings that keep the cluster on loopback and in its own folder. Users cannot set them.
var Managed = []string{
	"advertised.listeners", "broker.id", "controller.listener.names", "controller.quorum.voters", "listeners",
	"log.dir", "log.dirs", "metadata.log.dir", "node.id", "process.roles",
}

func serverProperties(config Config, b *broker, controllerPort int) string {
	controller := fmt.Sprintf("127.0.0.1:%d", controllerPort)
	replicas := strconv.Itoa(min(config.Brokers, 3))
	properties := map[string]string{
		"node.id":                                  strconv.Itoa(b.id),
		"process.roles":                            "broker",
		"listeners":                                "PLAINTEXT://" + b.address,
		"controller.listener.names":                "CONTROLLER",
		"controller.quorum.voters":                 "1@" + controller,
		"listener.security.protocol.map":           "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"log.dirs":                                 filepath.ToSlash(filepath.Join(b.dir, "data")),
		"group.initial.rebalance.delay.ms":         "0",
		"offsets.topic.num.partitions":             "3",
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.num.partitions":     "3",
		"transaction.state.log.replication.factor": replicas,
		"transaction.state.log.min.isr":            "1",
		// A sweep deletes a topic after each run, and their files must not pile up.
		"log.segment.delete.delay.ms":     "0",
		"log.initial.task.delay.ms":       "0",
		"log.retention.check.interval.ms": "5000",
	}

	if b.id == 1 {
		properties["process.roles"] = "broker,controller"
		properties["listeners"] += ",CONTROLLER://" + controller
	}

	for name, value := range config.BrokerConfigs {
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

// freePorts returns a port for each broker, from first on unless that is 0, and one more for the controller.
func freePorts(ctx context.Context, first, brokers int) ([]int, error) {
	var ports []int
	for i := range brokers + 1 {
		port := 0
		if first > 0 && i < brokers {
			port = first + i
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Each port is held until all are chosen, so that they differ.
		address, _ := listener.Addr().(*net.TCPAddr)
		ports = append(ports, address.Port)
	}
	return ports, nil
}

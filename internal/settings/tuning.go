package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
)

// tunableFlags are the settings with a flag that shape a client, and not its load.
var tunableFlags = []string{"acks", "batch-size", "linger", "compression", "fetch-size", "assignment-strategy", GroupType}

// ofIdentity are the client properties that say who or where a client is, or where it starts to read.
var ofIdentity = []string{ClientID, clientRack, offsetReset}

// ofSockets are the client properties that belong to a connection. They are passed on only if a sweep varied them.
var ofSockets = []string{
	CommandProperty + ".connections.max.idle.ms", CommandProperty + ".socket.connection.setup.timeout.ms",
	CommandProperty + ".metadata.max.age.ms",
}

func tunesClient(name string) bool {
	named := func(row Row) bool { return row.Name == name }
	isProperty := slices.ContainsFunc(clientProperties, named) || slices.ContainsFunc(librdkafkaProperties, named)
	return slices.Contains(tunableFlags, name) || isProperty && !slices.Contains(ofIdentity, name)
}

// Tunable reports whether a setting is one to choose: a client property, or the configuration of a topic or a broker.
// Any other describes the load, the cluster or the way to it.
func Tunable(name string) bool {
	family, _, _ := strings.Cut(name, ".")
	configures := (family == TopicConfig || family == BrokerConfig) && !Secret(name)
	return configures || name == "partitions" || name == "replication-factor" || tunesClient(name)
}

// OfConnection reports whether the value of a setting may tell where a cluster is, or who logs in to it.
func OfConnection(name string) bool {
	row := byName[name]
	return name == "command-config" || name == "broker-metrics" || row != nil && row.Property != "" && !tunesClient(name)
}

const never = "9223372036854775807"

// stockValues holds the defaults of Kafka 4 that the table lacks, or where kperf's own differ.
var stockValues = map[string]string{
	GroupType:                              "classic",
	Idempotence:                            "true",
	remoteAssignor:                         "uniform",
	rackAware:                              "false",
	acquireMode:                            string(client.WholeBatches),
	compressionLevel:                       "-1",
	queueKibibytes:                         "32768",
	CommandProperty + ".check.crcs":        "true",
	CommandProperty + ".send.buffer.bytes": "131072",
	CommandProperty + ".receive.buffer.bytes":     "65536",
	TopicConfig + ".cleanup.policy":               "delete",
	TopicConfig + ".compression.type":             "producer",
	TopicConfig + ".flush.messages":               never,
	TopicConfig + ".flush.ms":                     never,
	TopicConfig + ".max.message.bytes":            "1048588",
	TopicConfig + ".min.insync.replicas":          "1",
	TopicConfig + ".retention.bytes":              "-1",
	TopicConfig + ".retention.ms":                 "604800000",
	TopicConfig + ".segment.bytes":                "1073741824",
	TopicConfig + "." + uncleanElection:           "false",
	BrokerConfig + ".compression.type":            "producer",
	BrokerConfig + ".log.flush.interval.messages": never,
	BrokerConfig + ".log.segment.bytes":           "1073741824",
	BrokerConfig + ".min.insync.replicas":         "1",
	BrokerConfig + ".num.io.threads":              "8",
	BrokerConfig + ".num.network.threads":         "3",
	BrokerConfig + ".num.replica.fetchers":        "1",
	BrokerConfig + "." + uncleanElection:          "false",
}

// Stock returns the value that a tunable setting has if nobody sets it, or "" if that is unknown. It is Java's or the
// broker's default, except for the shape of a topic, where it is kperf's.
func Stock(name string, mode Mode, brokers int) string {
	switch row := byName[name]; {
	case name == "replication-factor":
		return strconv.Itoa(DefaultReplication(brokers))
	case name == CommandProperty+".receive.buffer.bytes" && mode == Produce:
		return "32768" // Java's producer has half of what its consumer has.
	case row == nil || stockValues[name] != "":
		return stockValues[name]
	default:
		return row.Default
	}
}

// Distance says how far apart two values of a setting are: 0 if they are the same, and at most 1.
func Distance(name, a, b string) float64 {
	x, aIsNumber := magnitude(name, a)
	y, bIsNumber := magnitude(name, b)

	switch {
	case strings.EqualFold(a, b):
		return 0
	case !aIsNumber || !bIsNumber || x < 0 || y < 0:
		return 1
	}
	return math.Abs(x-y) / (1 + x + y)
}

func magnitude(name, text string) (value float64, isNumber bool) {
	if name == "linger" {
		linger, err := units.Duration(text, time.Millisecond)
		return units.Milliseconds(linger), err == nil
	}

	value, err := units.Number(text)
	return value, err == nil
}

// scaledToLinks are the buffers that kperf shrinks by itself behind slow links.
var scaledToLinks = []string{bufferMemory, CommandProperty + ".fetch.max.bytes"}

// Departures returns the sorted names of the client settings in which a run had neither Java's default nor kperf's.
// Given is what the user set.
func Departures(effective, given map[string]string, mode Mode) (names []string) {
	linked := Saved(effective).Cluster.Link.BytesPerSec > 0
	for name, text := range effective {
		switch {
		case !tunesClient(name) || slices.Contains(ofSockets, name):
		case linked && slices.Contains(scaledToLinks, name) && given[name] == "":
		case text != byName[name].Default && text != Stock(name, mode, 0):
			names = append(names, name)
		}
	}

	slices.Sort(names)
	return names
}

// Follows reports whether the other settings of a run left no choice in one.
func Follows(name string, effective map[string]string) bool {
	if name == Idempotence {
		return Saved(effective).idempotenceConflict() != ""
	}
	return name == groupProtocol && effective[GroupType] != ""
}

// ofClassicGroups are the settings that Java's consumer refuses under KIP-848, where the broker decides them.
var ofClassicGroups = []string{"assignment-strategy", CommandProperty + ".session.timeout.ms", CommandProperty + ".heartbeat.interval.ms"}

// JavaProperty returns a setting of a run under Java's name and in Java's unit. The key is empty if Java's clients
// have no such property, or cannot take the value.
func JavaProperty(name, text string, effective map[string]string) (key, value string) {
	serverSide := effective[groupProtocol] == string(client.ServerSide)
	if !tunesClient(name) || name == queueKibibytes || name == compressionLevel || serverSide && slices.Contains(ofClassicGroups, name) {
		return "", ""
	}

	// Only what the row itself has read is passed on, whatever a saved result holds.
	row, c := byName[name], newConfig("")
	value, err := row.parse(c, text)
	if err != nil {
		return "", ""
	}

	key = row.Property
	switch name {
	case "linger":
		value = wholeMilliseconds(c.Client.Producer.Linger)
	case "assignment-strategy":
		value = assignorClass(c.Client.Consumer.Strategy)
	case partitionerClass:
		value = partitionerClasses[c.Client.Producer.Partitioner]
	case GroupType:
		return JavaProperty(groupProtocol, value, effective)
	}

	if value == "" {
		return "", ""
	}
	return key, value
}

// partitionerClasses holds the only partitioner that Kafka 4 has beside the built-in one.
var partitionerClasses = map[client.Partitioner]string{
	client.RoundRobinPartitioner: "org.apache.kafka.clients.producer.RoundRobinPartitioner",
}

func assignorClass(wanted client.Strategy) string {
	for class, strategy := range assignors {
		if strategy == wanted && strings.HasSuffix(class, "Assignor") {
			return "org.apache.kafka.clients.consumer." + class
		}
	}
	return ""
}

// wholeMilliseconds returns "" for a time with a fraction of one.
func wholeMilliseconds(d time.Duration) string {
	if d%time.Millisecond != 0 {
		return ""
	}
	return strconv.FormatInt(d.Milliseconds(), 10)
}

package settings

import (
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	partitionerClass = CommandProperty + ".partitioner.class"
	rackAware        = CommandProperty + ".partitioner.rack.aware"
	clientRack       = CommandProperty + ".client.rack"
)

// kafkaClass returns the last word of the name of one of Kafka's classes, and any other text as it is.
func kafkaClass(text string) string {
	if !strings.HasPrefix(text, "org.apache.kafka.clients.") {
		return text
	}
	return text[strings.LastIndex(text, ".")+1:]
}

// partitioner reads one of Kafka's classes, one of librdkafka's names, or nothing for the built-in one.
func partitioner(c *Config, text string) (string, error) {
	value, err := units.Choice(kafkaClass(text), client.Partitioners...)
	if err != nil && text != "" {
		return "", ignoredError("it is none of Kafka's or librdkafka's partitioners, and kperf cannot run Java code. " +
			"Records are partitioned as Java does by default")
	}

	c.Client.Producer.Partitioner = value
	return string(value), nil
}

// derivePartitioner drops the settings of Java's built-in partitioner where they have no effect.
func (c *Config) derivePartitioner() {
	p := &c.Client.Producer
	if p.Partitioner != client.BuiltIn {
		c.omit(CommandProperty+".partitioner.adaptive.partitioning.enable", CommandProperty+".partitioner.ignore.keys")
	}

	switch {
	case !p.RackAware:
	case p.Partitioner != client.BuiltIn || c.Client.Rack == "":
		c.omit(rackAware)
		p.RackAware = false
	case c.Mode == EndToEnd || c.Mode == Rebalance:
		c.note(warning.PropertyIgnored, "partitioner.rack.aware (%s) is ignored: %s writes to the leaders of every rack.",
			c.Where(rackAware), c.Mode)
		delete(c.Effective, rackAware)
		p.RackAware = false
	}

	if c.Mode == Produce && !p.RackAware {
		c.omit(clientRack)
	}
}

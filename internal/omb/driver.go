package omb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
)

const kafkaDriver = "io.openmessaging.benchmark.driver.kafka.KafkaBenchmarkDriver"

// driver is a driver file for Kafka. The zero value stands for none.
type driver struct {
	path        string
	replication field[int64]
	reset       bool

	topic              config
	producer, consumer config // each laid over commonConfig
}

// config is a list of properties, with each key once.
type config []property

type property struct {
	key, value, where string

	// afterSecret is set where the entry may be the rest of a secret that has lost its continuation.
	afterSecret bool
}

func (c config) find(key string) (property, bool) {
	at := slices.IndexFunc(c, func(p property) bool { return p.key == key })
	if at < 0 {
		return property{}, false
	}
	return c[at], true
}

// with returns a copy in which later properties replace earlier ones of their key.
func (c config) with(later config) config {
	merged := slices.Clone(c)
	for _, p := range later {
		merged = slices.DeleteFunc(merged, func(earlier property) bool { return earlier.key == p.key })
		merged = append(merged, p)
	}
	return merged
}

func readDriver(file File, problems *problem.List) *driver {
	d := open(file, driverKind, problems)
	if d == nil || !d.isForKafka() {
		return nil
	}

	d.refuseUnknown(driverKind)
	common := d.config("commonConfig")
	return &driver{
		path:        file.Path,
		replication: d.count("replicationFactor", 0),
		reset:       strings.EqualFold(d.text("reset").value, "true"),
		topic:       config{}.with(d.config("topicConfig")),
		producer:    config{}.with(common).with(d.config("producerConfig")),
		consumer:    config{}.with(common).with(d.config("consumerConfig")),
	}
}

func (d *document) isForKafka() bool {
	class := d.text("driverClass")
	name := strings.TrimSpace(class.value)

	switch {
	case name == kafkaDriver:
		return true
	case name == "":
		d.problems.Add(class.where, "driverClass is missing; for Kafka it is %s", kafkaDriver)
	case plainName.MatchString(name):
		d.problems.Add(class.where, "%s is a driver for another system; kperf takes only Kafka's, %s", name, kafkaDriver)
	default:
		d.problems.Add(class.where, "driverClass is not the name of a class; for Kafka it is %s", kafkaDriver)
	}
	return false
}

// config reads a key whose value is a text in Java's properties syntax.
func (d *document) config(key string) (list config) {
	const most = 1000

	node := d.scalar(key)
	if node == nil {
		return nil
	}

	// Blank lines before the text give the entries their lines in the file.
	entries, err := properties.Parse(d.path, strings.Repeat("\n", max(0, node.TextLine-1))+node.Text)
	switch {
	case err != nil && node.TextLine > 0:
		d.problems.Merge(node.Where, err)
	case err != nil:
		d.problems.Add(node.Where, "%s is not in Java's properties syntax", key)
	case len(entries) > most:
		d.problems.Add(node.Where, "%s has over %d properties", key, most)
		return nil
	}

	inSecret := false
	for _, entry := range entries {
		p := property{strings.TrimSpace(entry.Key), strings.TrimSpace(entry.Value), node.Where, inSecret}
		if node.TextLine > 0 {
			p.where = fmt.Sprintf("%s:%d", d.path, entry.Line)
		}

		list = append(list, p)
		inSecret = settings.SecretProperty(p.key) || !settings.KnownProperty(p.key) && (inSecret || settings.Secret(p.key))
	}
	return list
}

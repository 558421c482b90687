package omb

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// ofBothClients are the properties that Java's producer and consumer each have, and for which kperf has one setting.
var ofBothClients = strings.Fields(`client.id request.timeout.ms retry.backoff.ms retry.backoff.max.ms metadata.max.age.ms
	connections.max.idle.ms socket.connection.setup.timeout.ms send.buffer.bytes receive.buffer.bytes`)

// uncopied gives the reason for each property that kperf would honour, and OMB's run does not.
var uncopied = map[string]string{
	"auto.offset.reset":          "the topics are new, and every group reads them from the start",
	"transactional.id":           "OMB's driver begins no transaction",
	"transaction.timeout.ms":     "OMB's driver begins no transaction",
	"compression.level":          notJavas,
	"queue.buffering.max.kbytes": notJavas,
}

const notJavas = "it is librdkafka's, and OMB's Java client ignores it"

var (
	// loginInURL matches the parts of an address that can hold a secret.
	loginInURL = regexp.MustCompile(`://.*[@?#]|:.*@`)
	addresses  = regexp.MustCompile(`^((\w+://)?[\w.:\[\]-]+:\d+(, ?|$))+$`)
)

func (s *scenario) addDriver(d *driver) {
	if d.path == "" {
		s.remark("No --driver was given, so the clients have the defaults of Java's, and the topics those of kperf and the brokers.")
	} else {
		s.source += ", with the driver " + filepath.Base(d.path)
	}

	s.addTopicSettings(d)
	s.addClientSettings(d)
	s.addJavaDefaults()
	if s.reads {
		s.addCommits(d)
	}
}

func (s *scenario) addTopicSettings(d *driver) {
	if d.replication.value > 0 {
		s.setCount("replication-factor", d.replication, "")
	} else if d.path != "" {
		s.remark("replicationFactor is 0 or missing, so the topics have kperf's default.")
	}
	if d.reset {
		s.remark("reset is left out. In older versions of OMB it deletes the cluster's topics, and kperf deletes only its own.")
	}

	for _, p := range d.topic {
		name := settings.TopicConfig + "." + p.key
		if p.mayBePiece() || settings.Secret(name) || p.mayHoldSecret() {
			s.remark("The topic setting at %s is left out, as it may hold a secret. If it is needed, add --topic-config KEY=VALUE.",
				p.where)
			continue
		}
		s.set(name, p.value, p.where, "")
	}
}

// mayBePiece reports whether an entry looks like a line of a secret.
func (p property) mayBePiece() bool {
	return p.afterSecret || !plainName.MatchString(p.key) || p.value == "" && !strings.Contains(p.key, ".")
}

// nameable reports whether the key of a client property is safe to repeat.
func (p property) nameable() bool {
	name, _ := settings.Canonical(settings.CommandProperty + "." + p.key) // It veils a key that may hold a secret.
	return settings.KnownProperty(p.key) || !p.mayBePiece() && !strings.Contains(name, settings.Hidden)
}

// mayHoldSecret reports whether a value has a login in it, or refers to a config provider.
func (p property) mayHoldSecret() bool {
	return loginInURL.MatchString(p.value) || properties.HasReference(p.value)
}

func (s *scenario) addClientSettings(d *driver) {
	var login []string
	for _, p := range d.consumer.with(d.producer) {
		row := rowOf(p.key)
		ofConsumers, _ := d.consumer.find(p.key)

		switch {
		case !p.nameable():
			s.remark("The property at %s is left out, and is not named as it may hold a secret.", p.where)
		case p.key == "bootstrap.servers":
			s.remarkAddress(p)
		case settings.Librdkafka[p.key] != "":
			s.leaveOut(p, notJavas)
		case uncopied[p.key] != "":
			s.leaveOut(p, uncopied[p.key])
		case settings.Ignored[p.key] != "":
			s.leaveOut(p, settings.Ignored[p.key])
		case !settings.KnownProperty(p.key):
			s.remark("%s (%s) is left out, as it is not a Kafka client property%s", p.key, p.where,
				cmp.Or(problem.Suggest(p.key, propertyKeys()), "."))
		case row == nil || isOfLogin(row) || p.mayHoldSecret() || ofConsumers.mayHoldSecret():
			login = append(login, p.key)
		default:
			s.addProperty(d, row, p)
		}
	}

	if len(login) > 0 {
		s.remark("Secrets and the settings of a login are never copied: %s. Put them in a Java properties file, and add "+
			"--command-config FILE.", units.Some(login, len(login)))
	}
}

func rowOf(key string) *settings.Row {
	at := slices.IndexFunc(settings.Table, func(row settings.Row) bool { return row.Property == key })
	if at < 0 {
		return nil
	}
	return &settings.Table[at]
}

func propertyKeys() (keys []string) {
	for _, row := range settings.Table {
		if row.Property != "" {
			keys = append(keys, row.Property)
		}
	}
	return keys
}

// isOfLogin reports whether a setting is about reaching a cluster or a registry, and not about the load.
func isOfLogin(row *settings.Row) bool {
	return row.IsProperty() && row.Group != "Client" || row.Name == settings.SchemaRegistry || settings.Secret(row.Name)
}

// remarkAddress leaves it to the user to name the cluster, because whoever runs the file sends load there.
func (s *scenario) remarkAddress(p property) {
	address := "HOST:PORT"
	if addresses.MatchString(p.value) {
		address = settings.CommandLine(p.value)
	}
	s.remark("bootstrap.servers is left out, so that no cluster gets load by accident. To run there, add --bootstrap-server %s", address)
}

func (s *scenario) leaveOut(p property, reason string) {
	s.remark("%s (%s) is left out: %s.", p.key, p.where, reason)
}

// addProperty takes a property from the client that heeds it. Of the two clients' values, p is the producers' if they have one.
func (s *scenario) addProperty(d *driver, row *settings.Row, p property) {
	ofProducers, producersHave := d.producer.find(p.key)
	ofConsumers, consumersHave := d.consumer.find(p.key)
	both := slices.Contains(ofBothClients, p.key)
	forConsumers := !settings.Applies(row.Name, settings.Produce) || p.key == "client.rack"

	switch {
	case !s.reads && (forConsumers || !producersHave):
		s.leaveOut(p, "the workload has no consumers")
		return
	case forConsumers && !consumersHave:
		s.leaveOut(p, "it is a consumer's property, and Java's producer ignores it")
		return
	case !forConsumers && !both && !producersHave:
		s.leaveOut(p, "it is a producer's property, and Java's consumer ignores it")
		return
	case forConsumers, s.reads && consumersHave && p.key == "receive.buffer.bytes":
		p = ofConsumers
	}

	switch {
	case p.key == "client.id" && strings.Contains(p.value, "{zone.id}"):
		s.leaveOut(p, "OMB fills in {zone.id} on each worker. Add --command-property client.id=ID, with the zone in it")
		return
	case p.key == autoCommit && !commitsOnTimer(d):
		if _, err := settings.Tidy(row.Name, p.value); err != nil {
			s.problems.Add(p.where, "%s: %v", p.key, err)
		}
		return
	case p.key == commitInterval && !commitsOnTimer(d):
		s.leaveOut(p, "OMB commits after each poll")
		return
	case both && s.reads && ofProducers.value != ofConsumers.value:
		s.remark("%s differs between producers and consumers, and kperf has one value for both: that of %s.", p.key, p.where)
	}

	renamed := ""
	if !row.IsProperty() && row.Name != p.key {
		renamed = p.key
	}
	s.set(row.Name, p.value, p.where, renamed)
}

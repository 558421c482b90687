package settings

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// ImpossibleError is a valid combination of settings that cannot exist on its cluster. A sweep skips such a cell.
type ImpossibleError struct{ problem.List }

func (e ImpossibleError) Unwrap() error { return e.List }

// isMistake reports whether an error is of a kind that no other cluster would mend.
func isMistake(err error) bool {
	_, impossible := errors.AsType[ImpossibleError](err)
	return err != nil && !impossible
}

// CheckReplication refuses more replicas than brokers. With 0 brokers their number is not yet known.
func CheckReplication(where string, replication, brokers int) error {
	if brokers == 0 || replication <= brokers {
		return nil
	}
	var problems problem.List
	problems.Add(where, "replication %d needs more than the cluster's %s", replication, units.Plural(brokers, "broker"))
	return ImpossibleError{problems}
}

// ofOwnCluster are the settings that describe a cluster to start, and so are mistakes beside an address.
var ofOwnCluster = []string{"cluster", "brokers", "broker-network", "round-trip", "zones"}

func (c *Config) checkCluster(problems *problem.List) {
	brokerConfigs := slices.Sorted(maps.Keys(c.Cluster.BrokerConfigs))
	switch {
	case c.Remote():
		for _, name := range ofOwnCluster {
			if c.Has(name) {
				problems.Add(c.Where(name), "%s is for a cluster that kperf starts, but %s names a running one", name,
					c.Where("bootstrap-server"))
			}
		}
		for _, key := range brokerConfigs {
			problems.Add(c.Where(BrokerConfig+"."+key), "kperf does not reconfigure someone else's brokers; use --cluster kafka")
		}
	case c.Has("command-config") && !c.Has("cluster"):
		problems.Add(c.Where("command-config"), "the file has no bootstrap.servers; add --bootstrap-server")
	case len(c.security) > 0 && !strings.EqualFold(c.security["security.protocol"], "PLAINTEXT"):
		problems.Add("--bootstrap-server", "is needed with security properties: the clusters that kperf starts have no security")
	case c.Cluster.Kind == cluster.Kafka:
		for _, key := range brokerConfigs {
			if slices.Contains(kafka.Managed, key) {
				problems.Add(c.Where(BrokerConfig+"."+key), "kperf sets %s itself", key)
			}
		}
		if rack := BrokerConfig + ".broker.rack"; c.Has(rack) && c.Has("zones") {
			problems.Add(c.Where(rack), "%s sets each broker's rack; give one or the other", c.Where("zones"))
		}
	default:
		problems.Merge("", c.CheckEmbedded())
		if c.Has("kafka-home") {
			c.note(warning.SettingIgnored, "kafka-home has no effect without --cluster kafka.")
		}
	}

	if c.Include != nil && (c.Topic != "" || !c.Remote()) {
		problems.Add(c.Where("include"), "needs --bootstrap-server, and takes the place of --topic")
	}
	if c.FromLatest && c.Fills() {
		problems.Add(c.Where("from-latest"), "would skip the records that kperf writes for this run; name a running cluster and a topic")
	}
}

// CheckEmbedded refuses the broker and topic settings that the embedded cluster would store and ignore.
func (c *Config) CheckEmbedded() error {
	var problems problem.List
	check := func(family string, configs map[string]string, honoured []string) {
		for _, key := range slices.Sorted(maps.Keys(configs)) {
			where := c.Where(family + "." + key)
			if !slices.Contains(honoured, key) {
				problems.Add(where, "the embedded cluster does not honour %s, so it would show nothing; use --cluster kafka", key)
			} else if !wholeNumber.MatchString(configs[key]) {
				problems.Add(where, "%s must be a plain whole number, not %q", key, configs[key])
			}
		}
	}

	check(BrokerConfig, c.Cluster.BrokerConfigs, embedded.BrokerConfigs)
	check(TopicConfig, c.TopicConfigs, embedded.TopicConfigs)
	return problems.Err()
}

// checkEnd refuses load that would never stop. Only on a running cluster is there no default end.
func (c *Config) checkEnd(problems *problem.List) {
	const reason = "on a running cluster, so that nobody floods it by accident"
	if c.Records > 0 || c.Duration > 0 {
		return
	}

	if c.Name == "" {
		problems.Add("--num-records or --duration", "one is needed %s", reason)
		return
	}
	problems.Add(c.NamedAt, "%s needs num-records or duration %s; --duration gives one to all workloads", c.Name, reason)
}

func (c *Config) checkLoad(problems *problem.List) {
	if c.Has("start-after") && c.Name == "" {
		problems.Add(c.Where("start-after"), "start-after is for one of several workloads; list them under workloads")
	}
	c.checkEnd(problems)
	if c.WarmupRecords > 0 && c.Records > 0 && c.WarmupRecords >= c.Records {
		problems.Add(c.Where("warmup-records"), "is a part of num-records, so it must be less than %s", units.Whole(c.Records))
	}

	if c.WarmupRecords > 0 && c.Warmup > 0 {
		problems.Add(c.Where("warmup-records"), "give warmup or warmup-records, not both")
	}
	if c.Backlog > 0 && (c.WarmupRecords > 0 || c.Warmup > 0 || c.OneAtATime) {
		problems.Add(c.Where("backlog"), "cannot go with a warm-up, which writing it replaces, or with one-at-a-time")
	}
	if c.Throughput != c.RampTo && (c.Mode == Consume || c.Mode == Rebalance) {
		problems.Add(c.Where("throughput"), "a ramp does not apply to %s", c.Mode)
	}

	if c.OneAtATime && (c.AllProducers() > 1 || c.Groups > 1 || c.Client.Producer.TransactionDuration > 0) {
		problems.Add(c.Where("one-at-a-time"), "needs one producer, one consumer group and no transactions")
	}
	if c.Mode == Limit && c.MaxTime < c.Confirm+2*c.Duration {
		problems.Add(c.Where("max-time"), "leaves no time to search beside the confirmation of %v", c.Confirm)
	}
	if s := &c.Client.Consumer; s.Heartbeat >= s.SessionTimeout {
		problems.Add(c.Where(CommandProperty+".session.timeout.ms"), "session.timeout.ms must be above heartbeat.interval.ms (%v)",
			s.Heartbeat)
	}

	if s := &c.Client.Consumer; s.Protocol == client.ServerSide && s.Strategy == client.RoundRobin {
		problems.Add(c.Where("assignment-strategy"), "group.protocol=consumer has no round-robin; use range or sticky")
	}
	c.checkSharing(problems)
}

func (c *Config) checkProducer(problems *problem.List) {
	p := &c.Client.Producer
	switch conflict := c.idempotenceConflict(); {
	case conflict != "" && p.TransactionDuration > 0:
		problems.Add(c.Where(conflict), "transactions need acks all, retries, and at most 5 requests in flight")
	case conflict != "" && p.Idempotent:
		problems.Add(c.Where(conflict), "enable.idempotence=true (%s) needs acks all, retries, and at most 5 requests in flight",
			c.Where(Idempotence))
	case !p.Idempotent && p.TransactionDuration > 0:
		problems.Add(c.Where(Idempotence), "transactions need enable.idempotence")
	}

	if p.TransactionDuration >= p.TransactionTimeout {
		problems.Add(c.Where("transaction-duration"), "must be below transaction.timeout.ms (%v), or the broker aborts every transaction",
			p.TransactionTimeout)
	}
	if !c.Payload.FromFile() && c.produces() {
		c.checkRecordFits(c.Where("record-size"), c.Payload.MaxSize, problems)
	}
}

func (c *Config) checkRecordFits(where string, size int, problems *problem.List) {
	const overhead = 200 // of a record, its batch and its request
	size += c.Payload.HeaderBytes()

	p := &c.Client.Producer
	for property, limit := range map[string]int{"max.request.size": p.MaxRequestSize - overhead, "buffer.memory": p.BufferMemory} {
		if size > limit {
			problems.Add(where, "a record of %s bytes does not fit %s; raise that with --command-property", units.Whole(size), property)
		}
	}
}

func (c *Config) checkWorkers(problems *problem.List) {
	if c.Workers == 1 {
		if c.Worker > 0 {
			problems.Add(c.Where("worker"), "needs --workers")
		}
		return
	}

	switch {
	case !c.Remote():
		problems.Add(c.Where("workers"), "workers share a running cluster; add --bootstrap-server. A cluster that kperf starts "+
			"belongs to one process, so start one for all with `kperf broker`")
	case c.RunID == "":
		problems.Add("--run-id", "is needed with --workers, and must be the same for all of them")
	case !c.Has("worker"):
		problems.Add("--worker", "is needed with --workers, unless JOB_COMPLETION_INDEX is set")
	case c.Worker >= c.Workers:
		problems.Add(c.Where("worker"), "counts from 0, so it must be below %d", c.Workers)
	}

	if c.Records > 0 && c.Records-c.WarmupRecords < int64(c.Workers) {
		problems.Add(c.Where("num-records"), "leaves a worker with no record to measure")
	}
}

// CheckPartitions refuses a temporary topic that would leave a worker nothing to read in a run of the mode.
func (c *Config) CheckPartitions(mode Mode) error {
	if !mode.Reads() || c.Topic != "" || c.Include != nil || c.Partitions >= c.Workers {
		return nil
	}

	var problems problem.List
	problems.Add(c.Where("partitions"), "each of the %d workers reads partitions of its own, and %s has only %d",
		c.Workers, cmp.Or(c.Name, "the topic"), c.Partitions)
	return ImpossibleError{problems}
}

package settings

import (
	"math"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
)

func property(name string, modes []Mode, standard string, parse parser) Row {
	return Row{Name: CommandProperty + "." + name, Property: name, Group: "Client", Modes: modes, Default: standard, parse: parse}
}

const forever = time.Duration(math.MaxInt32) * time.Millisecond

// clientProperties have Java's names, meanings and defaults. A value that Java takes and kperf's client
// cannot is clamped.
var clientProperties = []Row{
	property("client.id", Modes, "kperf", optionalText(func(c *Config) *string { return &c.Client.ID })),
	property("request.timeout.ms", Modes, "30000",
		millis(func(c *Config) *time.Duration { return &c.Client.RequestTimeout }, 100*time.Millisecond, forever)),
	property("retry.backoff.ms", Modes, "100",
		millis(func(c *Config) *time.Duration { return &c.Client.RetryBackoff }, time.Millisecond, time.Hour)),
	property("retry.backoff.max.ms", Modes, "1000",
		millis(func(c *Config) *time.Duration { return &c.Client.RetryBackoffMax }, time.Millisecond, time.Hour)),
	property("metadata.max.age.ms", Modes, "300000",
		millis(func(c *Config) *time.Duration { return &c.Client.MetadataMaxAge }, 10*time.Millisecond, time.Hour)),
	property("connections.max.idle.ms", Modes, "540000",
		millis(func(c *Config) *time.Duration { return &c.Client.IdleTimeout }, 100*time.Millisecond, 15*time.Minute)),
	property("socket.connection.setup.timeout.ms", Modes, "10000",
		millis(func(c *Config) *time.Duration { return &c.Client.DialTimeout }, time.Millisecond, forever)),
	property("send.buffer.bytes", Modes, "-1",
		clampedSize(func(c *Config) *int { return &c.Client.SendBuffer }, -1, -1, math.MaxInt32)),
	property("receive.buffer.bytes", Modes, "-1",
		clampedSize(func(c *Config) *int { return &c.Client.ReceiveBuffer }, -1, -1, math.MaxInt32)),
	property("client.rack", Modes, "", optionalText(func(c *Config) *string { return &c.Client.Rack })),

	property("enable.idempotence", Modes, "", toggle(func(c *Config) *bool { return &c.Client.Producer.Idempotent })),
	property("max.request.size", Modes, "1048576",
		clampedSize(func(c *Config) *int { return &c.Client.Producer.MaxRequestSize }, 0, 1024, units.GiB)),
	property("buffer.memory", Modes, "33554432",
		clampedSize(func(c *Config) *int { return &c.Client.Producer.BufferMemory }, 0, 1, math.MaxInt)),
	property("max.in.flight.requests.per.connection", Modes, "5",
		clampedCount(func(c *Config) *int { return &c.Client.Producer.MaxInFlight }, 1, 1, 1000)),
	property("retries", Modes, "2147483647",
		clampedCount(func(c *Config) *int { return &c.Client.Producer.Retries }, 0, 0, math.MaxInt32)),
	property("delivery.timeout.ms", Modes, "120000", deliveryTimeout),
	property("max.block.ms", Modes, "60000",
		millis(func(c *Config) *time.Duration { return &c.Client.Producer.MaxBlock }, time.Second, forever)),
	property("transaction.timeout.ms", producing, "60000",
		millis(func(c *Config) *time.Duration { return &c.Client.Producer.TransactionTimeout }, time.Millisecond, forever)),
	property("compression.gzip.level", Modes, "-1", count(func(c *Config) *int { return &c.Client.Producer.GzipLevel }, -1, 9)),
	property("compression.lz4.level", Modes, "9", count(func(c *Config) *int { return &c.Client.Producer.LZ4Level }, 1, 17)),
	property("compression.zstd.level", Modes, "3", count(func(c *Config) *int { return &c.Client.Producer.ZstdLevel }, -131072, 22)),
	property("partitioner.adaptive.partitioning.enable", Modes, "true",
		toggle(func(c *Config) *bool { return &c.Client.Producer.Adaptive })),
	property("partitioner.ignore.keys", Modes, "false", toggle(func(c *Config) *bool { return &c.Client.Producer.IgnoreKeys })),
	property("partitioner.class", Modes, "", partitioner),
	property("partitioner.rack.aware", Modes, "", toggle(func(c *Config) *bool { return &c.Client.Producer.RackAware })),

	property("fetch.min.bytes", consuming, "1",
		clampedSize(func(c *Config) *int { return &c.Client.Consumer.FetchMinBytes }, 0, 0, math.MaxInt32)),
	property("fetch.max.bytes", consuming, "52428800",
		clampedSize(func(c *Config) *int { return &c.Client.Consumer.FetchMaxBytes }, 0, 1, units.GiB)),
	property("fetch.max.wait.ms", consuming, "500",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.FetchMaxWait }, 10*time.Millisecond, forever)),
	property("max.poll.records", consuming, "500",
		clampedCount(func(c *Config) *int { return &c.Client.Consumer.MaxPollRecords }, 1, 1, math.MaxInt32)),
	property("max.poll.interval.ms", consuming, "300000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.MaxPollInterval }, 100*time.Millisecond, forever)),
	property("session.timeout.ms", consuming, "45000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.SessionTimeout }, 100*time.Millisecond, forever)),
	property("heartbeat.interval.ms", consuming, "3000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.Heartbeat }, time.Millisecond, forever)),
	property("enable.auto.commit", consuming, "true", toggle(func(c *Config) *bool { return &c.Client.Consumer.AutoCommit })),
	property("auto.commit.interval.ms", consuming, "5000",
		millis(func(c *Config) *time.Duration { return &c.Client.Consumer.CommitInterval }, time.Millisecond, forever)),
	property("check.crcs", consuming, "false", toggle(func(c *Config) *bool { return &c.Client.Consumer.CheckCRCs })),
	property("isolation.level", consuming, "read_uncommitted",
		choice(func(c *Config) *client.Isolation { return &c.Client.Consumer.Isolation }, client.ReadUncommitted, client.ReadCommitted)),
	property("group.protocol", consuming, "classic",
		choice(func(c *Config) *client.GroupProtocol { return &c.Client.Consumer.Protocol }, client.Classic, client.ServerSide)),
	property("share.acquire.mode", consuming, "",
		choice(func(c *Config) *client.AcquireMode { return &c.Client.Consumer.Acquire }, client.WholeBatches, client.RecordLimit)),
	property("group.remote.assignor", consuming, "", serverAssignor),
	property("auto.offset.reset", []Mode{Consume}, "", resetPolicy),
}

package settings

import (
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// needsClient names what the batch engine cannot do in this run, or returns "".
func (c *Config) needsClient() string {
	switch {
	case c.PerTopic:
		return PerTopic
	case c.Mode != Consume && c.Client.Producer.TransactionDuration > 0:
		return "transactions (transaction-duration)"
	case c.Mode != Consume && c.Mode != EndToEnd && c.Mode != Rebalance:
		return ""
	case c.Shares():
		return "share groups (group-type)"
	case c.OneAtATime:
		return "one-at-a-time"
	case c.Processing > 0:
		return "processing-time"
	case c.Client.Consumer.Isolation == client.ReadCommitted:
		return "isolation.level=read_committed"
	case c.Client.Rack != "":
		return "client.rack"
	}
	return ""
}

// BatchByDefault reports whether kperf writes this load with the batch engine unasked, if it is unthrottled.
// The rule is narrower than what that engine can do, so that results stay comparable between releases.
func (c *Config) BatchByDefault() bool {
	p := &c.Client.Producer
	sticky := !p.RackAware && p.Partitioner != client.RoundRobinPartitioner && !p.Partitioner.HashesNoKey()
	plain := c.Payload.Kind != payload.Index && c.Payload.Keys == payload.NoKeys && !c.Payload.FromFile()
	return sticky && plain && p.Codec == client.Uncompressed && p.TransactionDuration == 0 && c.MaxThroughput.PerSecond == 0
}

func (c *Config) chooseEngine(problems *problem.List) {
	switch obstacle := c.needsClient(); {
	case c.Engine == BatchEngine && obstacle != "":
		problems.Add(c.Where("engine"), "the batch engine cannot do %s; use the client engine", obstacle)
	case c.Engine != Auto:
	case obstacle == "" && (c.Mode == Consume || c.Mode == Produce && c.BatchByDefault() && c.Throughput.PerSecond == 0):
		c.force("engine", string(BatchEngine))
	default:
		c.force("engine", string(ClientEngine))
	}

	if c.Mode == Consume {
		return
	}

	if c.Engine == BatchEngine && c.Client.Producer.RackAware {
		c.note(warning.SettingAdjusted, "engine (%s) is client, because the batch engine cannot follow %s (%s).",
			c.Where("engine"), ShortName(rackAware), c.Where(rackAware))
		c.force("engine", string(ClientEngine))
	}

	p := &c.Client.Producer
	if c.Engine == ClientEngine && p.Idempotent && p.MaxInFlight != 5 {
		c.note(warning.SettingAdjusted, "%s is 5: the client engine cannot change it while enable.idempotence is true.",
			strings.TrimPrefix(maxInFlight, CommandProperty+"."))
		c.force(maxInFlight, "5")
	}

	if c.Engine == BatchEngine && c.Has("linger") && c.Throughput.PerSecond == 0 && c.MaxThroughput.PerSecond == 0 {
		c.note(warning.LingerIgnored, "linger (%s) has no effect: unthrottled, the batch engine fills its batches at once. "+
			"Give a throughput to measure it.", c.Where("linger"))
	}
}

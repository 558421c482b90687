package settings

import (
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// needsClientToProduce names what the batch engine cannot send, or returns "".
func (c *Config) needsClientToProduce() string {
	switch {
	case c.Payload.Keys != payload.NoKeys:
		return "keys"
	case c.Client.Producer.TransactionDuration > 0:
		return "transactions"
	case c.Payload.Kind == payload.Index:
		return "index payloads"
	}
	return ""
}

// needsClient names what the batch engine cannot do in this run, or returns "".
func (c *Config) needsClient() string {
	switch {
	case c.Mode == EndToEnd || c.Mode == Rebalance:
		return "the stamp on each record that " + string(c.Mode) + " needs"
	case c.Mode != Consume:
		return c.needsClientToProduce()
	case c.Processing > 0:
		return "processing-time"
	case c.Client.Consumer.Isolation == client.ReadCommitted:
		return "read_committed"
	case c.Client.Rack != "":
		return "client.rack"
	}
	return ""
}

// BatchIsFaithful reports whether the batch engine would load a broker as Java's producer does, if unthrottled.
func (c *Config) BatchIsFaithful() bool {
	return c.needsClientToProduce() == "" && c.Client.Producer.Codec == client.Uncompressed && c.Payload.File == "" &&
		c.MaxThroughput.PerSecond == 0
}

func (c *Config) chooseEngine(problems *problem.List) {
	switch obstacle := c.needsClient(); {
	case c.Engine == BatchEngine && obstacle != "":
		problems.Add(c.Where("engine"), "the batch engine cannot do %s; use the client engine", obstacle)
	case c.Engine != Auto:
	case obstacle == "" && (c.Mode == Consume || c.Mode == Produce && c.BatchIsFaithful() && c.Throughput.PerSecond == 0):
		c.force("engine", string(BatchEngine))
	default:
		c.force("engine", string(ClientEngine))
	}

	if c.Mode == Consume {
		return
	}

	p := &c.Client.Producer
	if c.Engine == ClientEngine && p.Idempotent && p.MaxInFlight != 5 {
		c.note(warning.SettingAdjusted, "%s is 5: the client engine cannot change it while enable.idempotence is true.",
			strings.TrimPrefix(maxInFlight, CommandProperty+"."))
		c.force(maxInFlight, "5")
	}
	if c.Engine == BatchEngine && c.Has("linger") {
		c.note(warning.LingerIgnored,
			"linger (%s) has no effect: the batch engine sends only full batches. Use --engine client to measure it.", c.Where("linger"))
	}

	if c.Engine == BatchEngine && p.Codec != client.Uncompressed {
		c.note(warning.Precompressed, "The batch engine compresses before the clock starts, so this shows what the cluster takes, "+
			"not what an application gets. Use --engine client for that.")
	}
}

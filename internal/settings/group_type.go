package settings

import (
	"strconv"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
)

// GroupType is the setting that chooses between classic, consumer and share groups.
const GroupType = "group-type"

const (
	groupProtocol  = CommandProperty + ".group.protocol"
	acquireMode    = CommandProperty + ".share.acquire.mode"
	maxPollRecords = CommandProperty + ".max.poll.records"
)

// notOfShareGroups are the settings that mean nothing where the broker assigns partitions, and tracks each record.
var notOfShareGroups = []string{
	"assignment-strategy", "fetch-size",
	CommandProperty + ".enable.auto.commit", CommandProperty + ".auto.commit.interval.ms",
	CommandProperty + ".session.timeout.ms", CommandProperty + ".heartbeat.interval.ms", CommandProperty + ".max.poll.interval.ms",
}

// Shares reports whether the consumers form share groups.
func (c *Config) Shares() bool {
	return c.Client.Consumer.Protocol == client.Share || c.groupType == client.Share
}

// deriveGroupType chooses between the two ways to name a type of group. Where neither outranks the other, group-type holds.
func (c *Config) deriveGroupType() {
	if c.groupType == "" {
		return
	}

	consumer := &c.Client.Consumer
	if c.Has(groupProtocol) && consumer.Protocol != c.groupType {
		if c.given[groupProtocol].replaces(c.given[GroupType]) {
			c.omit(GroupType)
			c.groupType = ""
			return
		}
		c.omit(groupProtocol)
	}

	consumer.Protocol = c.groupType
	if c.Shares() {
		delete(c.Effective, groupProtocol)
	} else {
		c.Effective[groupProtocol] = string(c.groupType)
	}
}

// deriveSharing has slow members of a share group take few records at a time. With Java's defaults, one of them would
// take whole batches, leave the others nothing, and hold its records for longer than their locks last.
func (c *Config) deriveSharing() {
	const workPerFetch = 100 * time.Millisecond

	if !c.Shares() {
		c.omit(acquireMode)
		return
	}

	c.omit(notOfShareGroups...)
	if c.Fills() && !c.Has("warmup") && c.Warmup > 0 { // It could use up records that cannot be read again.
		c.Warmup = 0
		delete(c.Effective, "warmup")
	}

	each := c.timePerRecord()
	if each == 0 {
		c.fallback(acquireMode, string(client.WholeBatches))
		return
	}

	records := min(int64(workPerFetch/each), int64(c.Client.Consumer.MaxPollRecords))
	c.fallback(acquireMode, string(client.RecordLimit))
	c.fallback(maxPollRecords, strconv.FormatInt(max(1, records), 10))
}

// timePerRecord returns how long its processing time or a throttle keeps a member at each record.
func (c *Config) timePerRecord() time.Duration {
	each := c.Processing
	if c.Mode != Consume && c.Backlog == 0 {
		return each
	}

	size := float64(max(1, c.Payload.MaxSize))
	rates := []float64{c.MaxThroughput.Records(size)}
	if c.Mode == Consume {
		rates = append(rates, c.Throughput.Records(size))
	}

	members := float64(c.Consumers * c.Groups * c.Workers)
	for _, rate := range rates {
		if rate > 0 {
			each = max(each, time.Duration(min(members/rate, time.Hour.Seconds())*float64(time.Second)))
		}
	}
	return each
}

func (c *Config) checkSharing(problems *problem.List) {
	if c.Shares() && c.Fills() && c.Records > 0 && c.Warmup > 0 {
		problems.Add(c.Where("warmup"), "a share group cannot read records again, so a warm-up by time would use up "+
			"num-records; use warmup-records")
	}

	// Without force, a share group that exists is refused anyway.
	if c.Shares() && c.Backlog > 0 && c.Group != "" && c.Force {
		problems.Add(c.Where("backlog"), "a share group that exists may have older records to read, which would count in the "+
			"drain; leave out group or force")
	}
}

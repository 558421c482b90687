package planfile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	ignoreKeys     = settings.CommandProperty + ".partitioner.ignore.keys"
	remoteStorage  = settings.TopicConfig + ".remote.storage.enable"
	localRetention = settings.TopicConfig + ".local.retention.ms"
)

// carrier takes one input from the settings that mean the same.
type carrier struct {
	input    string
	settings []string // The first of these that the user wrote is the input's origin.
	// convert is given that setting's value. It returns "" if the settings leave the input open.
	convert func(r *reader, w *workload, text string) string
}

// carriers lacks brokers and broker-network on purpose: as settings, they describe a test cluster that kperf starts.
var carriers = []carrier{
	{"throughput", []string{"throughput"}, peak},
	{"record-size", []string{
		"payload-file", "record-size", "payload", "record-key-size", "num-headers", "record-header-key-size", "record-header-size",
		settings.Header, settings.RecordsFile, settings.Schema, settings.Subject,
	}, recordSize},
	{"compression", []string{"compression"}, same},
	{"consumer-groups", []string{"consumer-groups"}, same},
	{"consumers", []string{"consumers"}, members},
	{"processing-time", []string{"processing-time"}, noneIf("0s")},
	{"batch-size", []string{"batch-size"}, same},
	{"linger", []string{"linger"}, same},
	{"producers", []string{"producers"}, same},
	{"keyed", []string{"key-distribution", settings.RecordsFile}, keyed},
	{"keys", []string{"record-key-range"}, same},
	{"partitions", []string{"partitions"}, same},
	{"topics", []string{"topics"}, same},
	{"replication-factor", []string{"replication-factor"}, same},
	{"min-insync-replicas", topicConfig("min.insync.replicas"), same},
	{"retention", topicConfig("retention.ms"), milliseconds},
	{"retention-bytes", topicConfig("retention.bytes"), noneIf("-1")},
	{"cleanup-policy", topicConfig("cleanup.policy"), same},
	{"dirty-ratio", topicConfig("min.cleanable.dirty.ratio"), same},
	{"segment-size", topicConfig("segment.bytes"), same},
	{"local-retention", []string{localRetention, remoteStorage}, tiering},
	{"zones", []string{"zones"}, same},
	{"tls", []string{settings.SecurityProtocol}, encrypted},
}

func topicConfig(key string) []string { return []string{settings.TopicConfig + "." + key} }

// inputOf returns the input that a setting decides, or "".
func inputOf(setting string) string {
	for _, c := range carriers {
		if slices.Contains(c.settings, setting) && setting != "payload" {
			return c.input
		}
	}
	return ""
}

// carry returns the inputs that a workload's written settings give, except where a stronger source has stated one.
func (r *reader) carry(w *workload) inputs {
	if w.Unread.Text != "" {
		r.warn(warning.SettingIgnored, "%s (%s) cannot be read here, so the plan lacks what it says of TLS, "+
			"compression and batches.", w.Unread.Text, w.Unread.Where)
	}

	carried := inputs{}
	for _, c := range carriers {
		at := slices.IndexFunc(c.settings, func(name string) bool { return w.Has(name) && settings.Applies(name, w.Mode) })
		if at < 0 {
			continue
		}

		setting := c.settings[at]
		from := sharedSettings
		if r.isMix() && w.Owns(setting) && scopeOf(c.input) != planinput.OfCluster {
			from = ownSettings
		}
		if w.stated[c.input].source > from {
			continue
		}

		if text := c.convert(r, w, strings.TrimSpace(w.Effective[setting])); text != "" {
			carried[c.input] = input{text, w.Where(setting), from}
		}
	}

	if w.Mode == settings.Produce {
		carried["consumer-groups"] = input{"0", w.NamedAt, r.sourceOfMode(w)}
	}
	return carried
}

func (r *reader) sourceOfMode(w *workload) source {
	for _, written := range r.experiment.Workloads {
		if written.Name == w.Name && written.Mode != "" {
			return ownSettings
		}
	}
	return sharedSettings
}

func same(_ *reader, _ *workload, text string) string { return text }

// members counts a group's members over all topics, since each needs a partition.
func members(_ *reader, w *workload, _ string) string {
	if w.PerTopic {
		return strconv.Itoa(w.Consumers * w.Topics)
	}
	return strconv.Itoa(w.Consumers)
}

// noneIf passes on a value, of which one means that there is none.
func noneIf(none string) func(*reader, *workload, string) string {
	return func(_ *reader, _ *workload, text string) string {
		if text == none {
			return planinput.None
		}
		return text
	}
}

// peak is the topic's rate. A run shares a reader's rate among its groups, and leaves headers out of a rate in bytes.
func peak(r *reader, w *workload, _ string) string {
	highest := w.Throughput
	highest.PerSecond = max(highest.PerSecond, w.RampTo.PerSecond)
	if highest.PerSecond == 0 {
		return ""
	}

	if !w.Mode.Writes() {
		highest.PerSecond /= float64(w.Groups)
	}
	if highest.InBytes && (w.Payload.HeaderBytes() > 0 || w.Payload.RecordsFile != "") {
		records := r.recordsOf(w)
		highest.PerSecond *= 1 + units.Ratio(records.headerBytes, records.keyAndValueBytes)
	}
	return highest.String()
}

// recordSize is the mean of a record's value, key and headers together.
func recordSize(r *reader, w *workload, _ string) string {
	valueIsDefault := !w.Has("record-size") && !w.Payload.FromFile() && w.Payload.Kind != payload.Index
	if valueIsDefault && !w.Avro.Wanted() && w.Payload.KeySize+w.Payload.HeaderBytes() == 0 {
		return ""
	}

	records := r.recordsOf(w)
	return units.Plain(math.Round(records.keyAndValueBytes + records.headerBytes))
}

// records is what a run would find of a workload's records. The sizes are means.
type records struct {
	keyAndValueBytes, headerBytes float64
	keyed                         bool
}

// recordsOf reads the payload file or the records file, if there is one.
func (r *reader) recordsOf(w *workload) records {
	spec := w.Payload
	if w.Avro.Wanted() {
		spec.Schema = r.schemaOf(w)
	}
	if spec.Schema == nil && !spec.FromFile() && spec.Kind != payload.Index {
		// Only the mean is wanted, so the smallest and plainest values stand in for the real ones.
		spec.Kind, spec.MinSize, spec.MaxSize = payload.Zeros, 0, 0
	}

	pool, err := r.payloads.NewPool(spec, 0)
	if err != nil {
		remedy := "give record-size in a plan block"
		if spec.RecordsFile != "" { // It also decides the keys, and the headers' part of the throughput.
			remedy = "put record-size in its place"
		}
		r.problems.Add(w.Where(w.PayloadSetting()), "%v; to plan without it, %s", err, remedy)
		return records{}
	}
	if pool.Doubt != "" {
		r.warn(warning.PayloadShape, "%s", pool.Doubt)
	}

	valuesLeftOut := w.Payload.MinSize + w.Payload.MaxSize - spec.MinSize - spec.MaxSize
	return records{max(1, pool.MeanSize+float64(valuesLeftOut)/2), pool.HeaderBytes, pool.Keyed()}
}

func keyed(r *reader, w *workload, _ string) string {
	hasKeys := w.Payload.Keys != payload.NoKeys || w.Payload.RecordsFile != "" && r.recordsOf(w).keyed
	return strconv.FormatBool(hasKeys && w.Effective[ignoreKeys] != "true")
}

// milliseconds reads a time of Kafka's. Both -1 and a huge number are in use for no limit.
func milliseconds(_ *reader, _ *workload, text string) string {
	const century = 100 * 12 * units.Month

	count, err := units.Number(text)
	switch {
	case err != nil:
		return text
	case count == -1 || count > units.Milliseconds(century):
		return planinput.Unlimited
	}
	return units.Plain(count) + "ms"
}

// tiering gives the local retention of a topic that has tiered storage. A negative one means that of the whole topic.
func tiering(r *reader, w *workload, _ string) string {
	if !w.Has(remoteStorage) {
		return ""
	}
	if enabled, _ := units.Switch(strings.TrimSpace(w.Effective[remoteStorage])); !enabled {
		return planinput.None
	}

	local := strings.TrimSpace(w.Effective[localRetention])
	if local == "" || strings.HasPrefix(local, "-") {
		if !w.stated.has("local-retention") {
			r.warn(warning.SettingIgnored, "remote.storage.enable (%s) has no local.retention.ms, so the plan keeps "+
				"every record on the brokers, and counts no tiered storage.", w.Where(remoteStorage))
		}
		return ""
	}
	return milliseconds(r, w, local)
}

func encrypted(r *reader, w *workload, _ string) string {
	on, err := w.Encrypted()
	r.problems.Merge("", err)
	return strconv.FormatBool(on)
}

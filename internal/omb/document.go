package omb

import (
	"math"
	"regexp"
	"slices"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/internal/units"
)

// kind is a sort of file, and the keys that it has.
type kind struct {
	name   string
	keys   []string
	remedy string // for a file that was given in place of another
}

var (
	workloadKind = kind{"an OpenMessaging workload", []string{
		"name", "topics", "partitionsPerTopic", "keyDistributor", "messageSize", "payloadFile", "useRandomizedPayloads",
		"randomBytesRatio", "randomizedPayloadPoolSize", "subscriptionsPerTopic", "consumerPerSubscription", "producersPerTopic",
		"producerRate", "consumerBacklogSizeGB", "backlogDrainRatio", "testDurationMinutes", "warmupDurationMinutes",
	}, usage}
	driverKind = kind{"an OpenMessaging driver", []string{
		"name", "driverClass", "replicationFactor", "reset", "topicConfig", "commonConfig", "producerConfig", "consumerConfig",
	}, usage}

	kinds = []kind{
		workloadKind,
		driverKind,
		{"a kperf scenario", []string{"name", "mode", "runs", "settings", "vary", "expect", "faults", "workloads", "plan", "experiments"},
			"`kperf run` takes it as it is"},
		{"a kperf result", []string{"name", "kind", "version", "mode", "settings", "verdict", "experiments", "workloads"},
			"`kperf report` shows it"},
		{"an OpenMessaging result", []string{
			"workload", "driver", "topics", "partitions", "messageSize", "producersPerTopic", "consumersPerTopic", "publishRate",
			"consumeRate", "backlog", "publishLatencyAvg", "endToEndLatencyAvg",
		}, "import the workload that gave it"},
	}
)

const usage = "write `kperf import WORKLOAD.yaml --driver DRIVER.yaml`"

// shared counts the keys of a file that the kind has too. Nearly any file has a name.
func (k kind) shared(root *yamlfile.Node) (count int) {
	for _, entry := range root.Children {
		if entry.Key != "name" && slices.Contains(k.keys, entry.Key) {
			count++
		}
	}
	return count
}

// document is the top level of a file. Its methods add the mistakes that they find to the problems.
type document struct {
	path     string
	root     *yamlfile.Node
	problems *problem.List
}

// open returns nil unless the file is YAML, and more like the wanted kind than any other.
func open(file File, want kind, problems *problem.List) *document {
	root, err := yamlfile.Parse(file.Path, file.Data)
	if err != nil {
		problems.Merge(file.Path, err)
		return nil
	}

	likeliest := want
	for _, other := range kinds {
		if other.shared(root) > likeliest.shared(root) {
			likeliest = other
		}
	}

	switch {
	case likeliest.name != want.name:
		problems.Add(root.Where, "this is %s, not %s; %s", likeliest.name, want.name, likeliest.remedy)
	case want.shared(root) == 0:
		problems.Add(root.Where, "this is not %s, which has keys such as %s and %s", want.name, want.keys[1], want.keys[2])
	default:
		return &document{file.Path, root, problems}
	}
	return nil
}

// plainName matches a text that is safe to repeat. Any other may be a line of a login that has lost its indentation.
var plainName = regexp.MustCompile(`^[\w.-]{1,200}$`)

// refuseUnknown is stricter than OMB, which passes over a misspelt key and runs another load than was meant.
func (d *document) refuseUnknown(known kind) {
	for _, entry := range d.root.Children {
		switch {
		case slices.Contains(known.keys, entry.Key):
		case plainName.MatchString(entry.Key):
			d.problems.Add(entry.Where, "unknown key %q%s", entry.Key, problem.Suggest(entry.Key, known.keys))
		default:
			d.problems.Add(entry.Where, "unknown key, which is not shown as it may hold a secret; is this line indented too little?")
		}
	}
}

// field is a value and its place. The place of a missing one is the top of its file.
type field[T any] struct {
	value T
	where string
	given bool
}

// scalar returns a key's node, or nil if it has no single value.
func (d *document) scalar(key string) *yamlfile.Node {
	at := slices.IndexFunc(d.root.Children, func(entry *yamlfile.Node) bool { return entry.Key == key })
	if at < 0 || d.root.Children[at].Kind == yamlfile.Empty {
		return nil
	}

	node := d.root.Children[at]
	if node.Kind != yamlfile.Scalar {
		d.problems.Add(node.Where, "%s needs one value, not a list or a map", key)
		return nil
	}
	return node
}

func read[T any](d *document, key string, standard T, parse func(string) (T, error)) field[T] {
	node := d.scalar(key)
	if node == nil {
		return field[T]{value: standard, where: d.root.Where}
	}

	value, err := parse(node.Text)
	if err != nil {
		d.problems.Add(node.Where, "%s: %v", key, err)
		value = standard
	}
	return field[T]{value, node.Where, true}
}

func (d *document) text(key string) field[string] {
	return read(d, key, "", func(text string) (string, error) { return text, nil })
}

// count reads a whole number that fits Java's int.
func (d *document) count(key string, standard int64) field[int64] {
	f := read(d, key, standard, units.Count)
	if f.value < 0 || f.value > math.MaxInt32 {
		d.problems.Add(f.where, "%s must be from 0 to %s", key, units.Whole(math.MaxInt32))
	}
	return f
}

func (d *document) share(key string, standard float64) field[float64] {
	f := read(d, key, standard, units.Number)
	if f.value < 0 || f.value > 1 {
		d.problems.Add(f.where, "%s must be from 0 to 1", key)
	}
	return f
}

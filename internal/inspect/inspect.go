package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const manyTopics = 2000

// interruptGrace is how long an inspection that was interrupted may take to describe what it has watched.
const interruptGrace = 10 * time.Second

// namesInRequest is the most topics or groups that one request describes.
const namesInRequest = 500

// Options narrow an inspection.
type Options struct {
	Topic  string        // only this topic, and a sample of its batches
	Window time.Duration // to take rates over
	// SampleBusy samples every topic that was written to in the window.
	SampleBusy bool

	// Kafka does not tell a broker's size. Either of these sets how many replicas one should hold; 0 is unknown.
	BrokerCPUs   float64
	MostReplicas int
}

type inspection struct {
	*Result
	cl       *kgo.Client
	admin    *kadm.Client
	metadata kadm.Metadata
	names    []string           // of the topics to describe, in order
	watched  map[int32]*watched // by broker
	sized    bool               // every broker gave its sizes

	progressBefore map[string]progress // by group
	decompressor   kgo.Decompressor
}

// Read inspects a cluster. What the account may not read is left out, with a note.
// If ctx ends in the window, the result is of the part that has passed.
func Read(ctx context.Context, cl *kgo.Client, options Options) (*Result, error) {
	in, err := begin(ctx, cl, options.Topic)
	if err != nil {
		return nil, err
	}

	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, cancel) })
	defer stop()

	versions := in.askVersions(ctx)
	in.watch(ctx, options.Window)
	if ctx.Err() != nil {
		in.closeWindow(lingering)
	}

	in.describe(lingering, options)
	in.Provenance = provenance.Here(versions()...)
	in.Interrupted = ctx.Err() != nil
	return in.Result, nil
}

// closeWindow takes the closing readings that an interrupt has cut off.
func (in *inspection) closeWindow(ctx context.Context) {
	opened := in.watched
	in.watch(ctx, 0)

	for id, broker := range in.watched {
		broker.starts.before = opened[id].starts.before
		broker.ends.before = opened[id].ends.before
		broker.sizes.before = opened[id].sizes.before
	}
}

// begin finds the brokers, the topics to inspect (all, unless one is named), and where the groups stand.
func begin(ctx context.Context, cl *kgo.Client, topic string) (in *inspection, err error) {
	in = &inspection{cl: cl, admin: kadm.NewClient(cl), decompressor: kgo.DefaultDecompressor(), Result: &Result{
		Kind: "inspect", Version: 1, Time: time.Now().UTC(), Topics: []Topic{}, Groups: []Group{}, Notes: []string{},
		Warnings: []warning.Warning{},
	}}
	if in.metadata, err = in.admin.Metadata(ctx); err != nil {
		return nil, err
	}

	// A topic whose metadata has an error would otherwise show as one with no partitions.
	for name, detail := range in.metadata.Topics {
		if detail.Err != nil && name == topic {
			return nil, fmt.Errorf("topic %s: %w", topic, refusal.In(kmsg.Metadata, detail.Err))
		}
		if detail.Err != nil && len(detail.Partitions) == 0 {
			in.note(OfOffsets, "Some topics", detail.Err)
			delete(in.metadata.Topics, name)
		}
	}

	in.names = in.metadata.Topics.Names()
	if topic != "" {
		if !in.metadata.Topics.Has(topic) {
			return nil, fmt.Errorf("topic %s does not exist, or this account may not describe it", topic)
		}
		in.names = []string{topic}
	}

	in.noteProgress(ctx)
	return in, nil
}

// describe fills in the result, once the window has been watched.
func (in *inspection) describe(ctx context.Context, options Options) {
	in.describeReadings()
	in.describeBrokers(ctx)
	in.describeTopics(ctx)
	in.describeGroups(ctx, options.Topic != "")

	if options.Topic != "" {
		in.sampleTopics(ctx, []*Topic{&in.Topics[0]}, thorough)
	} else if options.SampleBusy {
		in.sampleBusy(ctx)
	}
	in.warn()
	in.judgeReplicas(options)
}

func (in *inspection) lack(evidence Evidence) {
	if !slices.Contains(in.Lacks, evidence) {
		in.Lacks = append(in.Lacks, evidence)
	}
}

func (in *inspection) note(evidence Evidence, what string, err error) {
	if err == nil {
		return
	}
	in.lack(evidence)

	text := fmt.Sprintf("%s could not be read: %v", what, err)
	if client.Denied(err) {
		text = what + " are left out: this account may not read them."
	}
	if !slices.Contains(in.Notes, text) {
		in.Notes = append(in.Notes, text)
	}
}

func (in *inspection) warn() {
	add := func(code warning.Code, format string, args ...any) {
		in.Warnings = append(in.Warnings, warning.New(code, format, args...))
	}

	if count := len(in.metadata.Topics); count > manyTopics {
		add(warning.ManyTopics, "The cluster has %s topics. Past %s, metadata and failover get slow; merge small topics, or "+
			"split the cluster.",
			units.Whole(count), units.Whole(manyTopics))
	}

	if i := slices.IndexFunc(in.Topics, func(t Topic) bool { return t.OutOfSync > 0 }); i >= 0 {
		add(warning.OutOfSync, "Some replicas are out of sync, first in topic %s. A broker is down or behind; mend that before "+
			"you measure.", in.Topics[i].Name)
	}
}

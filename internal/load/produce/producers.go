package produce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/load/traffic"
	"github.com/kperf/kperf/internal/load/verify"
)

// Spec is what stays the same while producers are open.
type Spec struct {
	Client    *client.Config
	Layout    *topics.Layout
	Leaders   *topics.Leaders
	Pool      *payload.Pool
	Producers int            // in all
	PerTopic  bool           // each producer writes to one topic; it needs the client engine
	Batch     bool           // use the batch engine
	Loads     []Load         // those that will be sent, so that the batch engine can prepare for them
	Ledger    *verify.Ledger // if set, it is told of every record
	Worker    int            // keeps payloads and transactional ids apart between workers
	Workers   int
	Limit     BatchLimit
	Notify    func(message string) // is told what a load waits for; may be nil
}

// engine is one producer.
type engine interface {
	// send returns when its share of the load has been answered, or its client's context has ended.
	send(s *Sending)
}

// Producers are connected and ready to send one load after another.
type Producers struct {
	HeldTo int // a batch's most bytes before compression, if the topics' limit makes that less than batch.size would

	spec    Spec
	traffic *traffic.Meter
	reasons *reasons
	tap     *client.Tap
	engines []engine
	clients []*kgo.Client
	sent    int64 // records sent by earlier loads

	// These two are the batch engine's. It has no stock if every load is small or slow enough to be encoded as it goes.
	packing *packing
	stock   *stock

	life  context.Context // the clients' context, which abort ends
	abort context.CancelFunc
}

// Open connects, authenticates, loads metadata and gets producer ids, so that none of it is measured.
func Open(ctx context.Context, spec Spec) (*Producers, error) {
	p := &Producers{
		spec:    spec,
		traffic: traffic.NewMeter(kmsg.Produce, spec.Layout),
		engines: make([]engine, spec.Producers),
		clients: make([]*kgo.Client, spec.Producers),
	}
	p.life, p.abort = context.WithCancel(context.WithoutCancel(ctx))
	p.reasons = &reasons{spec: &p.spec}
	p.tap = spec.Client.NewTap(p.life, p.reasons.hear)

	compressor := spec.Client.Producer.Compressor()
	batchBytes, held := holdToLimit(&spec, plainBatchBytes(&spec, compressor))
	if held {
		p.HeldTo = batchBytes
	}

	var open func(context.Context, int) (engine, error)
	if spec.Batch {
		p.packing = newPacking(&p.spec, compressor)
		if slices.ContainsFunc(spec.Loads, p.spec.outrunsEncoding) {
			p.stock = newStock(&p.spec, p.packing, batchBytes)
		}
		open = p.openBatchEngine
	} else {
		open = func(ctx context.Context, number int) (engine, error) {
			return p.openClientEngine(ctx, number, compressor, batchBytes)
		}
	}

	opening, ctx := errgroup.WithContext(ctx)
	opening.SetLimit(32)
	for number := range spec.Producers {
		opening.Go(func() (err error) {
			p.engines[number], err = open(ctx, number)
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		p.Close()
		if standing := p.reasons.standing(); standing != nil && errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("the producers could not start: %w", standing)
		}
		return nil, err
	}
	return p, nil
}

// Reopen closes the producers, and returns new ones that go on from where these were.
func (p *Producers) Reopen(ctx context.Context) (*Producers, error) {
	p.Close()

	reopened, err := Open(ctx, p.spec)
	if err == nil {
		reopened.sent = p.sent
	}
	return reopened, err
}

// overall converts a producer's number to its number among those of all workers.
func (s *Spec) overall(number int) int { return s.Worker*s.Producers + number }

// newClient makes a producer's client.
func (p *Producers) newClient(number int, extra ...kgo.Opt) (*kgo.Client, error) {
	options := append(p.spec.Client.ProducerOptions(), kgo.WithContext(p.life), kgo.WithHooks(p.traffic), p.tap.Option())
	options = append(options, extra...)
	cl, err := p.spec.Client.New(options...)
	p.clients[number] = cl
	return cl, err
}

// AwaitRead reports true once the brokers have read all that was written with acks=0, and false if it cannot tell.
func (p *Producers) AwaitRead(ctx context.Context) bool { return p.tap.AwaitRead(ctx) }

// Close drops whatever is unanswered, and disconnects.
func (p *Producers) Close() {
	p.abort()

	var closing sync.WaitGroup
	for _, cl := range p.clients {
		if cl != nil {
			closing.Go(cl.Close)
		}
	}
	closing.Wait()
}

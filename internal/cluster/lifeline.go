package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"
)

// cancelGrace is how long a parent waits for its child to give up a request.
const cancelGrace = 2 * time.Second

var errChildEnded = errors.New("the cluster's process ended")

// call is a line from the parent: a request, or without one, word that the call of that number is cancelled.
type call struct {
	Number  int
	Request *Request
}

// reply is the child's line for a request that has ended.
type reply struct {
	Number int
	Error  string
}

// caller is the parent's end of the requests to a child.
type caller struct {
	ended chan struct{} // closed when no more replies can come

	sending sync.Mutex
	calls   *json.Encoder

	mu      sync.Mutex
	last    int
	waiting map[int]chan reply
}

func newCaller(lifeline io.Writer) *caller {
	return &caller{ended: make(chan struct{}), calls: json.NewEncoder(lifeline), waiting: map[int]chan reply{}}
}

// listen hands each reply to whoever waits for it, until the child's output ends.
func (c *caller) listen(replies *json.Decoder) {
	defer close(c.ended)
	for {
		var r reply
		if replies.Decode(&r) != nil {
			return
		}

		c.mu.Lock()
		if waiter := c.waiting[r.Number]; waiter != nil {
			waiter <- r
			delete(c.waiting, r.Number)
		}
		c.mu.Unlock()
	}
}

// do has the child carry out a request. Even if it is cancelled it waits for the reply, so that the next request, which
// may undo this one, cannot overtake it.
func (c *caller) do(ctx context.Context, request Request) error {
	replied := make(chan reply, 1)
	c.mu.Lock()
	c.last++
	number := c.last
	c.waiting[number] = replied
	c.mu.Unlock()

	if c.send(call{Number: number, Request: &request}) != nil {
		return cmp.Or(ctx.Err(), errChildEnded)
	}

	cancelled := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case r := <-replied:
			if r.Error == "" {
				return nil
			}
			return cmp.Or(ctx.Err(), errors.New(r.Error))
		case <-cancelled:
			_ = c.send(call{Number: number}) // It fails only if the child has ended, which is the next case.
			cancelled, overdue = nil, time.After(cancelGrace)
		case <-c.ended:
			return cmp.Or(ctx.Err(), errChildEnded)
		case <-overdue:
			return ctx.Err()
		}
	}
}

func (c *caller) send(line call) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.calls.Encode(line)
}

// readCalls passes on the parent's calls, and closes the channel at any end of the input: the parent is then done.
func readCalls(lifeline *json.Decoder, calls chan<- call) {
	defer close(calls)
	for {
		var c call
		if lifeline.Decode(&c) != nil {
			return
		}
		calls <- c
	}
}

// answer is the child's end: it carries out calls side by side until ctx ends, and returns when none is under way.
func answer(ctx context.Context, calls <-chan call, out io.Writer, do func(context.Context, Request) error) {
	var working sync.WaitGroup
	defer working.Wait()
	ctx, cancelAll := context.WithCancel(ctx)
	defer cancelAll()

	var replying sync.Mutex
	cancels := map[int]context.CancelFunc{}
	for {
		var c call
		var open bool
		select {
		case c, open = <-calls:
		case <-ctx.Done():
		}
		if !open {
			return
		}

		if c.Request == nil {
			if cancel := cancels[c.Number]; cancel != nil {
				cancel()
			}
			continue
		}

		ctx, cancel := context.WithCancel(ctx)
		cancels[c.Number] = cancel
		working.Go(func() {
			defer cancel()
			r := reply{Number: c.Number}
			if err := do(ctx, *c.Request); err != nil {
				r.Error = err.Error()
			}

			replying.Lock()
			defer replying.Unlock()
			_ = json.NewEncoder(out).Encode(r) // It fails only if the parent has gone.
		})
	}
}

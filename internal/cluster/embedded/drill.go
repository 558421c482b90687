package embedded

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kperf/kperf/internal/wait"
)

// shutdownGrace is how long a broker that stops cleanly goes on answering after its leaders have moved.
const shutdownGrace = 200 * time.Millisecond

// Stop is a controlled shutdown: the broker's leaders move, and then its connections and its port close.
func (c *Cluster) Stop(ctx context.Context, id int32) error {
	return c.operate(id, func(b *broker) error {
		if err := c.turn(b, stopping, running, paused); err != nil {
			return err
		}

		wait.For(ctx, shutdownGrace)
		return c.turn(b, stopped, stopping)
	})
}

// Crash closes a broker's connections and its port. The others count on it until its session has timed out.
func (c *Cluster) Crash(id int32) error {
	return c.operate(id, func(b *broker) error { return c.turn(b, crashed, running, paused) })
}

// Revive starts a broker that was stopped or has crashed, on the port that it had. It leaves any other as it is.
// As in Kafka, a broker cannot register again while the session from before its crash lasts, so Revive waits for that.
func (c *Cluster) Revive(ctx context.Context, id int32) error {
	return c.operate(id, func(b *broker) error {
		if b.process == running || b.process == paused {
			return nil
		}

		if b.process == crashed {
			wait.For(ctx, time.Until(b.sessionEnd()))
			c.withFake(c.review)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return c.turn(b, running, stopped, crashed)
	})
}

// Pause makes a broker answer nothing and copy nothing. It keeps its connections, and is fenced like one that has crashed.
func (c *Cluster) Pause(id int32) error {
	return c.operate(id, func(b *broker) error { return c.turn(b, paused, running) })
}

// Resume undoes Pause. It leaves a broker that is not paused as it is.
func (c *Cluster) Resume(id int32) error {
	return c.operate(id, func(b *broker) error {
		if b.process != paused {
			return nil
		}

		c.withFake(c.review) // Its session may have ended since the last review.
		return c.turn(b, running, paused)
	})
}

// ElectPreferred gives each partition back to its first replica if that is in sync, and coordinators back to the brokers
// that they left. Nothing else does so, except a client's ElectLeaders request.
func (c *Cluster) ElectPreferred(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}

	c.withFake(func(fake *kfake.Cluster) { c.elect(fake, everything) })
	return nil
}

// operate runs one operation at a time on a broker. Only operations write its process, so they may read it freely.
func (c *Cluster) operate(id int32, operation func(*broker) error) error {
	if id < 0 || int(id) >= len(c.brokers) {
		return fmt.Errorf("there is no broker %d", id)
	}

	b := c.brokers[id]
	b.operating.Lock()
	defer b.operating.Unlock()

	c.disturbed.Store(true)
	return operation(b)
}

// turn takes a broker's process from one of some states to the next, and lets the controller act on that.
func (c *Cluster) turn(b *broker, next process, from ...process) error {
	if !slices.Contains(from, b.process) {
		if b.process == paused {
			return fmt.Errorf("broker %d is already paused", b.id)
		}
		return fmt.Errorf("broker %d is not running", b.id)
	}

	err := net.ErrClosed
	c.withFake(func(fake *kfake.Cluster) {
		err = c.switchPort(b, next)
		if err == nil {
			b.become(next)
			c.review(fake)
		}
	})
	return err
}

// switchPort closes or opens a broker's port, and that of its relay, as its next state demands.
func (c *Cluster) switchPort(b *broker, next process) error {
	links := c.config.Links

	switch {
	case next == stopped || next == crashed:
		b.closePort()
		if links != nil {
			return links.Cut(b.id)
		}
	case b.process == stopped || b.process == crashed:
		err := b.openPort(b.address)
		if err == nil && links != nil {
			err = links.Reconnect(b.id)
		}
		if err != nil {
			b.closePort()
			return fmt.Errorf("broker %d cannot listen again: %w", b.id, err)
		}
	}
	return nil
}

package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/host"
)

// Stop shuts a broker down with SIGTERM, on which it hands over its partitions. It returns when the JVM has exited.
func (c *Cluster) Stop(ctx context.Context, broker int32) error {
	return c.ifAlive(broker, func(j *jvm) error {
		// A paused JVM must run to see the signal.
		if err := errors.Join(j.Signal(syscall.SIGTERM), host.Thaw(j.Process)); err != nil {
			return err
		}

		select {
		case <-j.exited:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Crash ends a broker with SIGKILL. What it has written survives in the page cache, as it would not in a power cut.
func (c *Cluster) Crash(broker int32) error {
	return c.ifAlive(broker, func(j *jvm) error {
		j.kill()
		return nil
	})
}

// Pause freezes a broker with SIGSTOP.
func (c *Cluster) Pause(broker int32) error {
	return c.ifAlive(broker, func(j *jvm) error { return host.Freeze(j.Process) })
}

// Resume undoes Pause.
func (c *Cluster) Resume(broker int32) error {
	return c.ifAlive(broker, func(j *jvm) error { return host.Thaw(j.Process) })
}

// Revive starts a broker again with the ports, settings and data that it had, and returns when it serves.
// After a crash, the controller admits it only when its old session has expired.
func (c *Cluster) Revive(ctx context.Context, broker int32) error {
	b, err := c.broker(broker)
	if err != nil {
		return err
	}

	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	err = b.launch(starting)
	if err == nil {
		err = b.awaitServing(starting, b, 1)
	}
	if err != nil && ctx.Err() == nil {
		return b.didNotStart(err)
	}
	return err
}

// ElectPreferred asks the controller to give each partition back to its first replica, where that is in sync.
func (c *Cluster) ElectPreferred(ctx context.Context) error {
	cl, err := kgo.NewClient(kgo.SeedBrokers(c.Addresses()...), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer cl.Close()

	_, err = kmsg.NewPtrElectLeadersRequest().RequestWith(ctx, cl)
	return err
}

func (c *Cluster) broker(id int32) (*node, error) {
	if id < 1 || int(id) > len(c.brokers) {
		return nil, fmt.Errorf("there is no broker %d", id)
	}
	return c.brokers[id-1], nil
}

// ifAlive acts on a broker's JVM. There is nothing to do to a broker that is down.
func (c *Cluster) ifAlive(broker int32, act func(*jvm) error) error {
	b, err := c.broker(broker)
	if err != nil {
		return err
	}

	j := b.latest()
	if !j.alive() {
		return nil
	}

	if err := act(j); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-j.exited
	return nil
}

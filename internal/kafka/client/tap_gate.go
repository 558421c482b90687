package client

import "net"

// This file is the part of the tap that counts Produce requests, and can hold them back.

// Hold keeps all further Produce requests from being written, or lets them go again.
func (t *Tap) Hold(hold bool) {
	t.mu.Lock()
	defer t.mu.Unlock()

	switch {
	case hold && t.released == nil:
		t.released = make(chan struct{})
	case !hold && t.released != nil:
		close(t.released)
		t.released = nil
	}
}

// Unanswered counts the Produce requests that were written and await an answer, and reports whether one ever lost it.
func (t *Tap) Unanswered() (requests int, lost bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.unanswered, t.lost
}

// admit waits until a Produce request that expects an answer may be written, and counts it.
func (c *tappedConn) admit() error {
	t := c.tap
	for {
		t.mu.Lock()
		released := t.released
		admitted := released == nil && !c.closed
		if admitted {
			t.unanswered++
			c.unanswered++
		}
		t.mu.Unlock()

		if admitted {
			return t.life.Err()
		}

		select {
		case <-released:
		case <-c.ended:
			return net.ErrClosed
		case <-t.life.Done():
			return t.life.Err()
		}
	}
}

// settle counts a Produce request as answered.
func (c *tappedConn) settle() {
	c.tap.mu.Lock()
	defer c.tap.mu.Unlock()

	if c.unanswered > 0 {
		c.unanswered--
		c.tap.unanswered--
	}
}

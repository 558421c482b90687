package client

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheNextResponseOverwritesOnlyWhatWasReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b FetchBuffer
		fill := func(letter string) {
			if err := b.fill(6, func(piece []byte) error { copy(piece, bytes.Repeat([]byte(letter), 6)); return nil }); err != nil {
				t.Error(err)
			}
		}
		fill("a")
		memory, release := b.bytes, b.Lend(2)
		go fill("b")
		for _, step := range []struct {
			want string
			next func()
		}{
			{"aaaaaa", func() { release <- 2 }},
			{"bbaaaa", func() { time.Sleep(time.Second); release <- 5 }},
			{"bbbbba", func() { close(release) }},
			{"bbbbbb", func() {}},
		} {
			if synctest.Wait(); string(memory) != step.want {
				t.Errorf("it holds %s, not %s", memory, step.want)
			}
			step.next()
		}
		if b.Waited != time.Second {
			t.Errorf("it waited for %v", b.Waited)
		}
	})
}

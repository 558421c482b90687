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
			read := func(piece []byte) error {
				copy(piece, bytes.Repeat([]byte(letter), 6))
				return nil
			}
			if err := b.fill(6, read); err != nil {
				t.Errorf("filling with %s: got error %v, want none", letter, err)
			}
		}

		fill("a")
		memory := b.bytes
		release := b.Lend(2)

		check := func(when, want string) {
			t.Helper()
			synctest.Wait()
			if got := string(memory); got != want {
				t.Errorf("memory %s: got %s, want %s", when, got, want)
			}
		}

		go fill("b")
		check("before any release", "aaaaaa")

		release <- 2
		check("after a release of 2 bytes", "bbaaaa")

		time.Sleep(time.Second)
		release <- 5
		check("after a release of 5 bytes", "bbbbba")

		close(release)
		check("after the loan", "bbbbbb")

		if b.Waited != time.Second {
			t.Errorf("time waited: got %v, want %v", b.Waited, time.Second)
		}
	})
}

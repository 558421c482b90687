package main

import (
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyANewRequestQuitsAtOnce(t *testing.T) {
	for _, test := range []struct {
		second os.Signal
		after  time.Duration
		want   bool
	}{
		{syscall.SIGTERM, 0, false},
		{os.Interrupt, 100 * time.Millisecond, false},
		{syscall.SIGHUP, time.Minute, false},
		{os.Interrupt, time.Second, true},
		{syscall.SIGTERM, time.Second, true},
		{syscall.SIGQUIT, time.Second, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			signals := make(chan os.Signal)
			defer close(signals)

			quit := make(chan bool, 1)
			go func() {
				awaitInsistence(signals)
				quit <- true
			}()

			time.Sleep(test.after)
			signals <- test.second
			synctest.Wait()

			if got := len(quit) > 0; got != test.want {
				t.Errorf("%v after %v: got quit %v, want %v", test.second, test.after, got, test.want)
			}
		})
	}
}

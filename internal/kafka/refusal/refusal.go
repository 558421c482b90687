// Package refusal puts a cluster's error codes into words.
//
// A refusal is an error code in a response. Its text has three parts: the code's name in the protocol, which is what
// people search for; the broker's own reason, or else the protocol's stock sentence; and the setting or right to change.
package refusal

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/wait"
)

// Error is a refusal of one request. It matches its code under [errors.Is].
type Error struct {
	Code    *kerr.Error
	Request kmsg.Key
	Reason  string // the broker's own words, if it gave any
}

// Of returns the refusal that a response holds, or nil for the code 0. The reason may be nil.
func Of(request kmsg.Key, code int16, reason *string) error {
	if code == 0 {
		return nil
	}

	refusal := &Error{Code: kerr.TypedErrorForCode(code), Request: request}
	if reason != nil {
		refusal.Reason = *reason
	}
	return refusal
}

// In is for an error that franz-go met in a request. It returns a refusal if that holds a code, and otherwise the error.
func In(request kmsg.Key, err error) error {
	code, refused := errors.AsType[*kerr.Error](err)
	if _, explained := errors.AsType[*Error](err); explained || !refused {
		return err
	}
	return &Error{Code: code, Request: request}
}

func (e *Error) Error() string {
	return e.Request.Name() + " was refused with " + e.Code.Message + ": " + strings.TrimSuffix(e.Explanation(), ".")
}

func (e *Error) Unwrap() error { return e.Code }

// Explanation returns the reason and the advice, as whole sentences.
func (e *Error) Explanation() string {
	reason := strings.TrimSpace(e.Reason)
	if reason == "" {
		reason = e.Code.Description
	}
	return strings.TrimSpace(strings.TrimSuffix(reason, ".") + ". " + advise(e.Request, e.Code))
}

// Final reports whether the cluster answered with an error that no retry will cure.
func Final(err error) bool {
	code, refused := errors.AsType[*kerr.Error](err)
	return refused && !code.Retriable
}

// Retry repeats a step for as long as its error may pass, and ctx lasts. A timeout is no cause, so if the end of ctx cuts
// an attempt short, it returns the error of the one before.
func Retry(ctx context.Context, step func() error) error {
	var last error
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := step()
		if err != nil && last != nil && ctx.Err() != nil {
			return last
		}
		if err == nil || Final(err) || !wait.For(ctx, pause) {
			return err
		}
		last = err
	}
}

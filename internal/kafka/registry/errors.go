package registry

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// UnusableError means that the user named a subject for which kperf cannot make values.
type UnusableError struct{ error }

func unusable(format string, args ...any) error { return UnusableError{fmt.Errorf(format, args...)} }

// RefusedError means that the registry turned a request down, and so changed nothing.
type RefusedError struct {
	error
	BadSchema bool // It found the schema invalid.
}

func (c *Client) name() string { return "the schema registry at " + strings.Join(c.access.URLs, ", ") }

// explain says why something could not be done to a subject.
func (c *Client) explain(verb, subject string, err error) error {
	failure := func(format string, args ...any) error {
		return fmt.Errorf("cannot %s subject %q: %s %s", verb, subject, c.name(), fmt.Sprintf(format, args...))
	}

	if broken, ok := errors.AsType[*url.Error](err); ok {
		if broken.Timeout() {
			return failure("did not answer within %v", timeout)
		}
		return failure("cannot be reached: %s", c.access.Redact(broken.Err.Error()))
	}

	answer, answered := errors.AsType[*sr.ResponseError](err)
	if !answered {
		return failure("gave an answer that is not a registry's: %s", c.access.Redact(err.Error()))
	}

	status := fmt.Sprint(answer.StatusCode, " ", http.StatusText(answer.StatusCode))
	words := c.access.Redact(answer.Message)

	switch {
	case answer.StatusCode == http.StatusUnauthorized:
		return RefusedError{error: failure("wants another login (%s); give basic.auth.credentials.source=USER_INFO and "+
			"basic.auth.user.info, or bearer.auth.token, in --command-config", status)}
	case answer.StatusCode == http.StatusForbidden:
		return RefusedError{error: failure("does not let this login do that (%s)", status)}
	case answer.StatusCode >= http.StatusInternalServerError:
		return failure("failed with %s", strings.TrimSuffix(status+": "+words, ": "))
	case answer.ErrorCode == 0:
		return RefusedError{error: failure("answered %s, and not as a registry does; check its address", status)}
	}
	return RefusedError{failure("answered %s: %s", status, words), errors.Is(answer.SchemaError(), sr.ErrInvalidSchema)}
}

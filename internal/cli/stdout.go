package cli

import (
	"errors"
	"io"
	"syscall"
)

// stdout remembers the first write that failed, so that no command can succeed with its output lost.
type stdout struct {
	to  io.Writer
	err error
}

func (s *stdout) Write(data []byte) (int, error) {
	written, err := s.to.Write(data)
	if s.err == nil {
		s.err = err
	}
	return written, err
}

// failure passes over a reader that went away, as `head` does once it has what it wants.
func (s *stdout) failure() error {
	if errors.Is(s.err, syscall.EPIPE) {
		return nil
	}
	return s.err
}

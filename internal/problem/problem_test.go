package problem

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestOnlyAListIsBadInput(t *testing.T) {
	mistake := New("--acks", "must be 0, 1 or all")
	tests := []struct {
		name        string
		err, target error
		want        bool
	}{
		{"a list", mistake, ErrBadInput, true},
		{"a wrapped list", fmt.Errorf("cell 2: %w", mistake), ErrBadInput, true},
		{"an empty list", List{}.Err(), ErrBadInput, false},
		{"another error", io.EOF, ErrBadInput, false},
		{"another target", mistake, io.EOF, false},
	}

	for _, test := range tests {
		if got := errors.Is(test.err, test.target); got != test.want {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

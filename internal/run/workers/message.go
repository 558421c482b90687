package workers

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"time"
)

type state string

const (
	preparing state = "preparing"
	ready     state = "ready"
	started   state = "started" // worker 0 only
	finished  state = "finished"
)

// message is a worker's whole state. It is repeated as a heartbeat, so nobody reads old messages:
// what an earlier run with the same id left in the topic does no harm.
type message struct {
	Worker   int
	Process  string            // a random id that tells apart two processes with the same index
	Settings map[string]string // a digest of each value, so that a mismatch can be named
	State    state
	Start    time.Time `json:",omitzero"`  // when the run began, by worker 0's clock
	Admitted []string  `json:",omitempty"` // the processes that worker 0 let into the run
	Groups   []string  `json:",omitempty"` // its temporary groups, for another to delete if it dies

	// Results are by workload. Each is sent only once, and the receiver keeps it until the next step.
	Results map[int]json.RawMessage `json:",omitempty"`

	// These are for a sequence of steps.
	Step     int    `json:",omitempty"` // from 1
	Order    Order  `json:",omitzero"`  // worker 0 only
	Meetings int    `json:",omitempty"` // that it has come to in this step
	Done     bool   `json:",omitempty"` // with this step
	Trouble  string `json:",omitempty"` // why it cannot go on

	heard time.Time // when the message arrived, by the receiver's clock
}

// encoder writes messages as JSON in gzip. A result needs the compression, and some services take no compressed batch.
// It keeps its writer, which takes most of a megabyte.
type encoder struct{ writer *gzip.Writer }

func newEncoder() encoder { return encoder{gzip.NewWriter(nil)} }

func (e *encoder) encode(m message) ([]byte, error) {
	var value bytes.Buffer
	e.writer.Reset(&value)

	err := json.NewEncoder(e.writer).Encode(m)
	err = errors.Join(err, e.writer.Close())
	return value.Bytes(), err
}

func decode(value []byte) (message, error) {
	m := message{heard: time.Now()}

	reader, err := gzip.NewReader(bytes.NewReader(value))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&m)
	}
	return m, err
}

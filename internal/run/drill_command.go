package run

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/run/disruption"
)

// commandGrace is how long a command may go on after the load has ended.
const commandGrace = 30 * time.Second

// command runs a command of the user's. Of several workers only the first does, and the others just note the time.
func (d *drill) command(running, measuring context.Context, f fault.Fault) error {
	step := d.run.timeline.begin(f.Deed(), nil)
	defer func() { step.Ended = time.Now() }()

	d.run.timeline.note(disruption.Event{At: step.At, Kind: disruption.Fault, Broker: disruption.NoBroker, Text: step.Text})
	if d.run.workloads[0].Worker > 0 {
		return nil
	}

	patient, stop := outlasting(measuring, commandGrace)
	defer stop()
	defer context.AfterFunc(running, stop)()

	// A file takes the output, because a pipe that closes would end a server which the command has started.
	output, err := os.CreateTemp("", "kperf-command-")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()

	command := host.Shell(patient, f.Command)
	command.Stdout = output
	command.Stderr = output

	err = command.Run()
	switch {
	case err == nil || running.Err() != nil:
		return nil
	case patient.Err() != nil:
		err = fmt.Errorf("it was still running %v after the load, and was ended", commandGrace)
	}

	// The output may hold a secret, so it goes to the terminal and not into the result.
	if last := lastLines(output); last != "" {
		d.run.env.notify("The command's last output: %q", last)
	}
	return err
}

func lastLines(output *os.File) string {
	const mostBytes = 500

	size, _ := output.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-mostBytes), mostBytes))
	return strings.TrimSpace(string(text))
}

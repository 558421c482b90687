package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

// newestVersion is the latest format that this release reads.
const newestVersion = 1

var errForeign = errors.New("not a kperf result: it should be the JSON that -o FILE.json saves")

// Read opens a result that was saved as JSON.
func Read(data []byte) (Result, error) {
	data = files.UTF8(data) // PowerShell's > writes UTF-16
	kind, version, err := identify(data)
	if err != nil {
		return nil, describeJSON(err)
	}
	for _, result := range []Result{new(perf.Result), new(sweep.Result), new(sweep.Limit), new(sweep.Comparison), new(planner.Plan),
		new(inspect.Result)} {
		if result.ResultKind() != kind || version < 1 || version > newestVersion {
			continue
		}
		if err := json.Unmarshal(data, result); err != nil {
			return nil, describeJSON(err)
		}
		if !whole(result) {
			return nil, errors.New("the result is damaged: a part of it is missing")
		}
		return result, nil
	}
	if version > newestVersion {
		return nil, fmt.Errorf("a newer kperf saved this result (format %d; this one reads up to %d); upgrade to open it", version,
			newestVersion)
	}
	return nil, errForeign
}

// identify reads no further than the two keys, which come first unless another tool has sorted them.
func identify(data []byte) (kind string, version int, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return "", 0, errForeign
	}
	for err == nil && (kind == "" || version == 0) && decoder.More() {
		var key json.Token
		var value json.RawMessage
		if key, err = decoder.Token(); err == nil {
			err = decoder.Decode(&value)
		}
		if err == nil && (key == "kind" && json.Unmarshal(value, &kind) != nil ||
			key == "version" && json.Unmarshal(value, &version) != nil) {
			err = errForeign
		}
	}
	return kind, version, err
}

func describeJSON(err error) error {
	switch {
	case errors.Is(err, errForeign):
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "unexpected end"):
		return errors.New("the file is cut off; was it copied whole?")
	}
	return fmt.Errorf("the result is damaged: %w", err)
}

// whole reports whether a result has the parts that the others depend on.
func whole(result Result) bool {
	broken := func(run *perf.Result) bool { return run == nil || !whole(run) }
	switch r := result.(type) {
	case *perf.Result:
		return r.Settings != nil && (r.EndToEnd == nil || r.Produce != nil && r.Consume != nil) &&
			(r.Consume == nil || len(r.Consume.Members) > 0)
	case *sweep.Limit:
		return r != nil && len(r.Steps) == len(r.Trials) && !slices.ContainsFunc(r.Steps, broken)
	case *sweep.Result:
		for _, e := range r.Experiments {
			for _, cell := range e.Cells {
				if slices.ContainsFunc(cell.Runs, broken) ||
					slices.ContainsFunc(cell.Limits, func(l *sweep.Limit) bool { return !whole(l) }) {
					return false
				}
			}
			if len(e.Cells) == 0 || slices.ContainsFunc(e.Vary, func(axis sweep.Axis) bool { return len(axis.Values) == 0 }) {
				return false
			}
		}
		return len(r.Experiments) > 0
	case *planner.Plan:
		return r.Brokers > 0 && len(r.Limits) > 0
	}
	return true
}

package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

// newestVersion is the latest format that this release reads.
const newestVersion = 1

var (
	errForeign    = errors.New("not a kperf result: it should be the JSON that -o FILE.json saves")
	errIncomplete = errors.New("the result is damaged: a part of it is missing")
)

// Read opens a result that was saved as JSON.
func Read(data []byte) (Result, error) {
	data = files.UTF8(data) // PowerShell's > writes UTF-16.
	kind, version, err := identify(data)
	if err != nil {
		return nil, describeJSON(err)
	}
	if version > newestVersion {
		return nil, fmt.Errorf("a newer kperf saved this result (format %d; this one reads up to %d); upgrade to open it",
			version, newestVersion)
	}

	result := emptyResult(kind)
	if result == nil || version < 1 {
		return nil, errForeign
	}

	if err := json.Unmarshal(data, result); err != nil {
		return nil, describeJSON(err)
	}
	if !whole(result) {
		return nil, errIncomplete
	}

	if plan, ok := result.(*planner.Plan); ok {
		completeEarlyPlan(plan)
	}
	return result, nil
}

// emptyResult returns nil for a kind that this release does not know.
func emptyResult(kind string) Result {
	known := []Result{
		new(perf.Result), new(perf.MixResult), new(sweep.Result), new(sweep.Limit), new(sweep.Comparison),
		new(planner.Plan), new(inspect.Result), new(probe.Result), new(trend.Result),
	}
	for _, result := range known {
		if result.ResultKind() == kind {
			return result
		}
	}
	return nil
}

// identify reads no further than the two keys, which come first unless another tool has sorted them.
func identify(data []byte) (kind string, version int, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	first, err := decoder.Token()
	if err != nil || first != json.Delim('{') {
		return "", 0, errForeign
	}

	wanted := map[json.Token]any{"kind": &kind, "version": &version}
	for (kind == "" || version == 0) && decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return "", 0, err
		}

		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return "", 0, err
		}

		target := wanted[key]
		if target != nil && json.Unmarshal(value, target) != nil {
			return "", 0, errForeign
		}
	}
	return kind, version, nil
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

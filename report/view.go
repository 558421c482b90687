package report

import (
	"fmt"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

// view is what each kind of result supplies. Its parts are made only on demand.
type view interface {
	document() *document.Document
	charts() []chart.Panel
	sheet() *sheet
}

func viewOf(result Result) (view, error) {
	v, err := viewOfKind(result)
	if err != nil {
		return nil, err
	}
	return withProvenance{v, provenance.Of(result)}, nil
}

func viewOfKind(result Result) (view, error) {
	switch r := result.(type) {
	case *perf.Result:
		return runView{r}, nil
	case *perf.MixResult:
		if !hasRuns(r) {
			return nil, errIncomplete
		}
		return newMixView(r), nil
	case *sweep.Result:
		return sweepView{r}, nil
	case *sweep.Limit:
		if len(r.Mixes) > 0 {
			return scaleView{limitView{r}}, nil
		}
		return limitView{r}, nil
	case *sweep.Comparison:
		return newCompareView(r), nil
	case *trend.Result:
		return newTrendView(r), nil
	case *planner.Plan:
		return planView{r}, nil
	case *inspect.Result:
		return inspectView{r}, nil
	case *probe.Result:
		return probeView{r}, nil
	}
	return nil, fmt.Errorf("%T is not a kperf result", result)
}

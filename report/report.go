// Package report renders any result as text, JSON, CSV, Markdown, SVG, PNG, HTML or JUnit XML, and reads saved results
// back. It needs no cluster.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/kperf/kperf/internal/render/chart"
)

// Result is a *perf.Result, *perf.MixResult, *sweep.Result, *sweep.Limit, *sweep.Comparison or *planner.Plan,
// or what `kperf inspect`, `kperf probe` or a `kperf compare` of many results saved.
type Result interface {
	ResultKind() string
}

// Format is a way to render a result.
type Format string

// The formats. Only JSON can be read back.
const (
	Text     Format = "text"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	SVG      Format = "svg"
	PNG      Format = "png"
	HTML     Format = "html"
	JUnit    Format = "junit"
	// Properties is what a sweep recommends, as Java client properties. It is an error for a result that recommends nothing.
	Properties Format = "properties"
)

// mostPanels keeps a picture to a size that programs open. The HTML page has every panel.
const mostPanels = 40

// Write renders a result.
func Write(w io.Writer, format Format, result Result) error {
	v, err := viewOf(result)
	if err != nil {
		return err
	}

	switch format {
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	case CSV:
		return v.sheet().write(w)
	case Text:
		return v.document().WriteText(w)
	case Markdown:
		return v.document().WriteMarkdown(w)
	case HTML:
		return v.document().WriteHTML(w, v.charts())
	case JUnit:
		return writeJUnit(w, result, v.document())
	case Properties:
		return writeProperties(w, result)
	case PNG:
		return chart.PNG(w, picturePanels(v)...)
	case SVG:
		_, err = w.Write(chart.SVG(picturePanels(v)...))
		return err
	}
	return fmt.Errorf("unknown format %q", format)
}

// picturePanels returns at least one panel, so that a picture is never blank.
func picturePanels(v view) []chart.Panel {
	panels := v.charts()
	if len(panels) == 0 {
		return []chart.Panel{{Title: v.document().Title, Note: "Nothing was measured, so there is nothing to draw."}}
	}
	return panels[:min(len(panels), mostPanels)]
}

package report

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// writeProperties writes the recommended values of a sweep as Java client properties.
func writeProperties(w io.Writer, result Result) error {
	whole, isSweep := result.(*sweep.Result)
	if !isSweep {
		return fmt.Errorf("only a sweep recommends settings, and this result is of the kind %q", result.ResultKind())
	}

	v := sweepView{whole}
	all := v.tunings()
	switch {
	case every(all, func(t *tuning) bool { return len(t.advice) == 0 }):
		return errors.New("the sweep varied no setting that could be recommended")
	case !slices.ContainsFunc(all, (*tuning).recommends):
		return errors.New("no cell of the sweep passed in every run, so there is nothing to recommend")
	}

	var file propertiesFile
	file.comment(v.title()+": the client properties that kperf recommends.", v.unfinished())

	var blocks []block
	var pinned, embedded bool
	for _, t := range all {
		file.comment(t.paragraphs(t.discreetValue, advice.weakening, advice.unvaried, advice.foreign)...)
		file.comment(when(len(t.advice) > 0 && !t.recommends(), t.prefix+"No cell passed in every run."))
		blocks = append(blocks, t.blocks()...)
		pinned = pinned || len(t.pinned) > 0
		embedded = embedded || t.anyRun().Cluster.Kind == perf.Embedded
	}

	file.comment(when(pinned, withoutIdempotence), when(embedded, "The figures are from the embedded cluster, which is not Kafka."))
	file.addEntries(blocks)

	_, err := io.WriteString(w, file.String())
	return err
}

// discreetValue gives only its place on the axis for a value that belongs to the connection.
func (t *tuning) discreetValue(v sweep.AxisValue) string {
	if !settings.OfConnection(v.Setting) {
		return v.Value
	}

	axis := slices.IndexFunc(t.Vary, func(axis sweep.Axis) bool { return axis.Name == v.Axis })
	return fmt.Sprint("number ", 1+slices.Index(t.Vary[axis].Values, v.Value))
}

// foreign names the recommended values that a properties file cannot hold.
func (a advice) foreign() string {
	var parts []string
	for _, c := range a.clients() {
		for _, s := range c.settings {
			part := strings.TrimPrefix(s.name, settings.CommandProperty+".") + " " + s.value
			if key, _ := settings.JavaProperty(s.name, s.value, c.effective); key == "" && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return when(len(parts) > 0, "Java's clients have no property for these, so set them elsewhere: "+strings.Join(parts, ", ")+".")
}

func (t *tuning) blocks() (blocks []block) {
	for _, a := range only(t.advice, func(a advice) bool { return a.Cell != nil }) {
		for _, c := range a.clients() {
			blocks = append(blocks, newBlock(a.scope(t.discreetValue)+when(c.workload != "", "In "+c.workload+":"), c))
		}
	}
	return blocks
}

// block is the properties of one workload under one recommendation.
type block struct {
	scope    string
	workload string
	entries  []entry
}

type entry struct {
	key, value string
	// portable marks a value that can go with those of another experiment: it was measured, and it weakens nothing.
	portable bool
}

func newBlock(scope string, c tunedClient) block {
	b := block{scope: scope, workload: c.workload}
	for _, s := range c.settings {
		key, value := settings.JavaProperty(s.name, s.value, c.effective)
		if key != "" && !b.has(key) {
			b.entries = append(b.entries, entry{key, value, s.source == fromAxis && !s.weak})
		}
	}
	return b
}

func (b block) has(key string) bool {
	return slices.ContainsFunc(b.entries, func(e entry) bool { return e.key == key })
}

// accepts reports whether an entry of some block can hold for this one too.
func (b block) accepts(e entry, of block) bool {
	for _, own := range b.entries {
		if own.key == e.key {
			return own.value == e.value
		}
	}
	return e.portable && b.workload == of.workload
}

type propertiesFile struct{ strings.Builder }

// comment writes those paragraphs that are not empty.
func (f *propertiesFile) comment(paragraphs ...string) {
	for _, paragraph := range paragraphs {
		for line := range strings.Lines(document.Wrap(paragraph, "", "  ")) {
			f.WriteString(properties.Comment(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
}

// addEntries sets what every block accepts, and leaves the rest behind comment marks for the user to choose from.
func (f *propertiesFile) addEntries(blocks []block) {
	var agreed block
	var disputed []block
	combined := false
	for _, b := range blocks {
		own := block{scope: b.scope}
		for _, e := range b.entries {
			switch {
			case agreed.has(e.key):
			case every(blocks, func(other block) bool { return other.accepts(e, b) }):
				agreed.entries = append(agreed.entries, e)
				combined = combined || !every(blocks, func(other block) bool { return other.has(e.key) })
			default:
				own.entries = append(own.entries, e)
			}
		}

		if len(own.entries) > 0 {
			disputed = append(disputed, own)
		}
	}

	f.comment(when(combined, "The values come from different experiments, and were not measured together."))
	f.addLines("", agreed.entries)
	if len(disputed) == 0 {
		return
	}

	f.WriteString("\n")
	f.comment("The recommendations differ in the properties below, so none of those is set. Uncomment the ones that fit.")
	for _, b := range disputed {
		f.WriteString("\n")
		f.comment(strings.TrimSpace(b.scope))
		f.addLines("#", b.entries)
	}
}

func (f *propertiesFile) addLines(mark string, entries []entry) {
	for _, e := range entries {
		f.WriteString(mark + properties.Line(e.key, e.value) + "\n")
	}
}

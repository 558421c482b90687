package planfile

import (
	"github.com/kperf/kperf/internal/load/avro"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

// schemaOf returns the schema by which to size a workload's values, or nil if record-size must do. A plan connects to nothing.
func (r *reader) schemaOf(w *workload) *avro.Schema {
	if w.Avro.File == "" {
		if !w.Has("record-size") {
			r.problems.Add(w.Where(settings.Subject), "a plan does not ask the schema registry, so it cannot tell the size of "+
				"these records; give record-size in a plan block, or the schema's file")
		}
		return nil
	}

	schema, err := avro.ReadFile(w.Avro.File)
	r.problems.Merge(w.Where(settings.Schema), err)
	if err == nil && !w.Has("record-size") {
		r.warn(warning.MadeUpPayload, "The record size is that of values made up for %s, and yours may have longer text or "+
			"more items. Give record-size if you know it.", w.Avro.File)
	}
	return schema
}

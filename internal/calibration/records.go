package calibration

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/planner"
)

func (s sample) compresses() bool { return s.Result != nil && s.Produce.CompressionRatio > 1.01 }

func (e *Evidence) useRecords(s sample, given planner.Inputs) {
	e.useCompression(s, given)

	// With this size, the plan has as many records a second as the inspection saw.
	if e.sampled() {
		e.set("record-size", max(1, math.Round(e.plannedRatio(given)*e.arriving.bytes/e.arriving.records)))
	}
	if s.Result != nil {
		e.useRecordSize(s, given)
	}
}

func (e *Evidence) useCompression(s sample, given planner.Inputs) {
	if !s.compresses() || strings.EqualFold(given["compression"], string(client.Uncompressed)) {
		return
	}

	if codec := s.Settings["compression"]; codec != "" {
		e.measured.Inputs = withInput(e.measured.Inputs, "compression", codec)
	}
	if ratio := s.Produce.CompressionRatio; given["compression-ratio"] == "" {
		e.set("compression-ratio", min(ratio, 1000))
		if !s.hasOwnRecords() || s.repeatsRecords() {
			e.warn(warning.MadeUpPayload, "The compression ratio, %s, is that of made-up or repeated records, and it divides the storage. "+
				"Measure with a large --records-file or --payload-file of your own, or give --compression-ratio.", units.Short(ratio))
		}
	}
}

// hasOwnRecords reports whether the records came from a file of the user's.
func (s sample) hasOwnRecords() bool { return settings.Saved(s.Settings).Payload.FromFile() }

// repeatsRecords reports whether that file was too small to trust.
func (s sample) repeatsRecords() bool {
	return s.Warned(warning.PayloadRepeats) || s.Settings[settings.RecordsFile] != "" && s.Warned(warning.PayloadShape)
}

// useRecordSize keeps the size of made-up records out of a plan that multiplies or divides by the size.
func (e *Evidence) useRecordSize(s sample, given planner.Inputs) {
	measured := max(1, s.Produce.Bytes/s.Produce.Records)
	scales := given["daily-records"]+given["daily-users"]+given["target-records"]+given["processing-time"] != ""
	if rate, err := units.ParseRate(given["throughput"]); err == nil && !rate.InBytes {
		scales = true
	}
	if !e.sampled() && (s.hasOwnRecords() || !scales) {
		e.measured.Inputs = withInput(e.measured.Inputs, "record-size", strconv.FormatInt(measured, 10))
	}
	var planned planinput.Values
	_, err := planned.Set("record-size", cmp.Or(given["record-size"], e.measured.Inputs["record-size"], planinput.DefaultRecordSize))
	if err == nil && planned.RecordSize < float64(measured)/2 { // The planner itself reports a bad size.
		e.warn(warning.SmallerRecords, "The measured records have %s, and the plan's only %s. Smaller records cost more for each byte, "+
			"so the plan may be too small. Measure with --record-size like yours.", units.Size(float64(measured)),
			units.Size(planned.RecordSize))
	}
}

// useProducers plans for the batches that were inspected, or else for those of the run, unless the user describes their own.
func (e *Evidence) useProducers(s sample, given planner.Inputs) {
	if s.Result != nil && s.tls() {
		e.measured.Inputs = withInput(e.measured.Inputs, "tls", "true")
	}

	switch {
	case given["producers"]+given["linger"]+given["keyed"]+given["mean-batch"] != "":
	case e.sampled() && given["batch-size"] == "":
		e.set("mean-batch", max(1, math.Round(e.arriving.bytes/e.arriving.batches)))
	case s.Result != nil && s.Produce.BatchBytes > 0:
		e.set("batch-size", math.Round(s.Produce.BatchBytes))
		if count := s.batchesPerRequest(); count > 0 {
			e.set("batches-per-request", min(count, 10_000))
		}
	}
}

// plannedRatio is the compression ratio that the plan will end up with. The planner reports one that is no number.
func (e *Evidence) plannedRatio(given planner.Inputs) float64 {
	ratio, _ := units.Number(cmp.Or(given["compression-ratio"], e.measured.Inputs["compression-ratio"]))
	return max(1, ratio)
}

package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/sweep"
)

var headerSpelling = strings.NewReplacer("-", "_", ".", "_", "MB/s", "mb_per_sec", "/s", "_per_sec")

func (v sweepView) sheet() *sheet {
	s := new(sheet)
	for _, e := range v.Experiments {
		scales := make([]scale, len(e.Vary))
		for i, axis := range e.Vary {
			scales[i] = scaleOf(axis)
		}
		for _, cell := range e.Cells {
			for number, run := range cell.Runs {
				s.newRow()
				s.text("experiment", e.Name)
				for i, axis := range e.Vary {
					header := headerSpelling.Replace(axis.Name + when(scales[i].unit != "", "_"+scales[i].unit))
					if value, numeric := scales[i].numbers[cell.Settings[axis.Name]]; numeric {
						s.number(header, value)
					} else {
						s.text(header, cell.Settings[axis.Name])
					}
				}
				s.count("run", int64(number+1))
				s.run(run)
			}
		}
	}
	return s
}

// scale is an axis whose values are all numbers of one unit. Any other has no numbers.
type scale struct {
	unit    string
	numbers map[string]float64
}

func scaleOf(axis sweep.Axis) scale {
	plain := map[string]string{"record-size": "bytes", "batch-size": "bytes", "fetch-size": "bytes", "backlog": "bytes",
		"throughput": "records/s"}[axis.Name]
	readers := []struct {
		unit string
		read func(string) (float64, error)
	}{
		{"ms", func(text string) (float64, error) {
			d, err := units.Duration(text, 0)
			return units.Milliseconds(d), err
		}},
		{plain, units.Number},
		{"MB/s", func(text string) (float64, error) {
			if !strings.HasSuffix(text, "MB/s") {
				return 0, fmt.Errorf("%q is not in MB/s", text)
			}
			return units.Number(strings.TrimSuffix(text, "MB/s"))
		}},
	}
	for _, reader := range readers {
		numbers := map[string]float64{}
		for _, text := range axis.Values {
			if value, err := reader.read(text); err == nil && (reader.unit != "ms" || text != "0") {
				numbers[text] = value
			}
		}
		if len(numbers) == len(axis.Values) && axis.Name != "acks" {
			return scale{reader.unit, numbers}
		}
	}
	return scale{}
}

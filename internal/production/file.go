package production

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/internal/units"
)

// file is a scenario on its way to YAML.
type file struct {
	name      string
	remarks   []string
	plan      yamlfile.Block
	workloads []*workload
}

type workload struct {
	name           string
	mode           settings.Mode
	remarks        []string
	settings, plan yamlfile.Block
}

func (w *workload) remark(format string, args ...any) {
	w.remarks = append(w.remarks, fmt.Sprintf(format, args...))
}

func (f *file) text() string {
	var text strings.Builder
	yamlfile.WriteRemarks(&text, "", f.remarks)
	fmt.Fprintf(&text, "name: %s\n", yamlfile.Quoted(cleanName(f.name)))
	yamlfile.WriteBlock(&text, "", "settings", yamlfile.Block{{Key: "warmup", Value: "10s"}, {Key: "duration", Value: "1m"}})
	yamlfile.WriteBlock(&text, "", "plan", f.plan)

	text.WriteString("workloads:")
	taken := map[string]bool{}
	for _, w := range f.workloads {
		text.WriteString("\n")
		yamlfile.WriteRemarks(&text, "  ", w.remarks)
		fmt.Fprintf(&text, "  - name: %s\n    mode: %s\n", yamlfile.Quoted(freeName(w.name, taken)), w.mode)
		yamlfile.WriteBlock(&text, "    ", "settings", w.settings)
		yamlfile.WriteBlock(&text, "    ", "plan", w.plan)
	}
	return text.String()
}

var notOfATopicName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// cleanName keeps the letters that Kafka allows in a topic's name, and leaves room for a number.
func cleanName(name string) string {
	const longest = 240

	name = notOfATopicName.ReplaceAllString(name, "-")
	return cmp.Or(name[:min(len(name), longest)], "unnamed")
}

// freeName numbers a name that an earlier workload has taken.
func freeName(name string, taken map[string]bool) string {
	free := cleanName(name)
	for n := 2; taken[free]; n++ {
		free = cleanName(name) + "-" + strconv.Itoa(n)
	}

	taken[free] = true
	return free
}

func whole[T int | int64 | float64](value T) string {
	return strconv.FormatFloat(math.Round(float64(value)), 'f', 0, 64)
}

// figure keeps four significant digits.
func figure(value float64) string { return units.Plain(units.Significant(value, 4)) }

// span writes seconds to the millisecond, or to the second if there are over a thousand.
func span(seconds float64) string {
	step := time.Millisecond
	if seconds > 1000 {
		step = time.Second
	}
	return units.DurationText(time.Duration(math.Round(seconds/step.Seconds())) * step)
}

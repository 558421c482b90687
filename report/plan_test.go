package report_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/report"
)

var proseFormats = []report.Format{report.Text, report.Markdown, report.HTML}

// planOf plans for inputs written as "name=value name=value", and for a workload of each further text.
func planOf(t *testing.T, shared string, workloads ...string) *planner.Plan {
	t.Helper()
	mix := planner.Mix{Inputs: kafkatest.Settings(shared)}
	for i, text := range workloads {
		mix.Workloads = append(mix.Workloads, planner.Workload{Name: fmt.Sprint("topic-", i), Inputs: kafkatest.Settings(text)})
	}

	plan, err := planner.NewMix(mix, planner.Measurement{})
	kafkatest.Must(t, err)
	return plan
}

func savedPlan(t *testing.T, name string) *planner.Plan {
	_, result := fixture(t, name)
	plan, _ := result.(*planner.Plan)
	return plan
}

// unwrapped renders a plan as one line, with single spaces.
func unwrapped(t *testing.T, format report.Format, plan *planner.Plan) string {
	return strings.Join(strings.Fields(render(t, format, plan)), " ")
}

func wantInProse(t *testing.T, plan *planner.Plan, phrases ...string) {
	t.Helper()
	for _, format := range proseFormats {
		got := unwrapped(t, format, plan)
		for _, phrase := range phrases {
			if !strings.Contains(got, phrase) {
				t.Errorf("got %s without %q, want it there; the text is:\n%s", format, phrase, render(t, report.Text, plan))
			}
		}
	}
}

func wantNotInProse(t *testing.T, plan *planner.Plan, phrases ...string) {
	t.Helper()
	for _, format := range proseFormats {
		got := unwrapped(t, format, plan)
		for _, phrase := range phrases {
			if strings.Contains(got, phrase) {
				t.Errorf("got %s with %q, want it left out; the text is:\n%s", format, phrase, render(t, report.Text, plan))
			}
		}
	}
}

// planRows returns each row of the CSV by its headers.
func planRows(t *testing.T, plan *planner.Plan) (rows []map[string]string) {
	lines, err := csv.NewReader(strings.NewReader(render(t, report.CSV, plan))).ReadAll()
	kafkatest.Must(t, err)

	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, header := range lines[0] {
			row[header] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func wantColumnSum(t *testing.T, rows []map[string]string, header string, want float64) {
	t.Helper()
	var got float64
	for _, row := range rows {
		value, _ := strconv.ParseFloat(row[header], 64) // An empty cell adds nothing.
		got += value
	}
	if math.Abs(got-want) > 1e-6*want {
		t.Errorf("got %v as the sum of %s, want %v", got, header, want)
	}
}

// A day of 10 MB/s is 864 GB, which fills 70% of 1.24 TB. 70% of 16 TB holds a day of 130 MB/s.
const smallPlan = "target-mbps=10 retention=1d zones=3"

func TestAPlanSaysWhatTheDiskThatItBuysCarries(t *testing.T) {
	plan := planOf(t, smallPlan)
	wantInProse(t, plan, "A broker has 1.24 TB of disk.", "That carries up to 10 MB/s; with the largest disk, 130 MB/s.")
	wantColumnSum(t, planRows(t, plan), "max_mbps_as_priced", 10)

	if got := unwrapped(t, report.Text, plan); !strings.Contains(got, "storage (TB) 1.24 0.864 70%") {
		t.Errorf("got %s, want storage as a share of the disk bought", got)
	}

	wantNotInProse(t, planOf(t, smallPlan+" hardware=i3en.2xlarge"), "largest disk", "bought to fit")
}

func TestEveryFormatCallsAPartialCostPartial(t *testing.T) {
	plan := planOf(t, smallPlan)
	wantInProse(t, plan, "It costs 1,752 USD a month (partial: it leaves out brokers, disk).", "21,024 USD a year (partial)")

	row := planRows(t, plan)[0]
	if row["cost_partial"] != "true" || row["cost_unpriced"] != "brokers, disk" {
		t.Errorf("got the row %v, want a partial cost without brokers and disk", row)
	}
	if got := unwrapped(t, report.JSON, plan); !strings.Contains(got, `"partial": true`) {
		t.Errorf("got %s, want a partial cost", got)
	}

	whole := planOf(t, smallPlan+" broker-price=100 disk-price=0.1")
	wantNotInProse(t, whole, "partial", "not priced")
	if got := planRows(t, whole)[0]["cost_partial"]; got != "false" {
		t.Errorf("got cost_partial %q with every price given, want false", got)
	}
}

func TestEachOptionWorkloadAndChangeOfAPartialCostIsMarked(t *testing.T) {
	plan := savedPlan(t, "plan-mix.json")
	plan.Warnings = nil

	// Each amount is made one that nothing else in the report is.
	plan.MonthlyCost.Total = 987_001
	plan.Options[1].MonthlyCost.Total = 987_002
	plan.Workloads[0].MonthlyCost = 987_003
	plan.Sensitivity[0].MonthlyCost.Total = 987_004
	wantInProse(t, plan, "987,001", "987,002", "987,003", "987,004")

	amount := regexp.MustCompile(`987,00\d(?: USD(?: a month)?)?(.{9})`)
	for _, format := range proseFormats {
		for _, match := range amount.FindAllStringSubmatch(unwrapped(t, format, plan), -1) {
			if match[1] != " (partial" {
				t.Errorf("got %q in %s, want the amount called partial", match[0], format)
			}
		}
	}

	labels := svgText(t, render(t, report.SVG, plan))
	for _, want := range []string{plan.Options[1].Hardware + " (partial)", "USD a month (partial)"} {
		if !strings.Contains(labels, want) {
			t.Errorf("got the labels %s, want %q", labels, want)
		}
	}

	rows := planRows(t, plan)
	if got := rows[0]["option_2_cost_partial"] + " " + rows[1]["workload_cost_partial"]; got != "true true" {
		t.Errorf("got %s for an option and a workload, want both partial", got)
	}
}

func TestAPartialWinnerIsShownBesideTheCheapestThatIsWhollyPriced(t *testing.T) {
	plan := savedPlan(t, "plan-mix.json")
	last := &plan.Options[len(plan.Options)-1]
	last.Hardware, last.Brokers, last.MonthlyCost = "whole", 9, planner.Cost{Brokers: 50_000, Total: 50_000, Currency: "USD"}

	wantInProse(t, plan, "The cheapest with everything priced is 9 × whole, at 50,000 USD.")
	if got := unwrapped(t, report.Text, plan); !strings.Contains(got, " whole 9 ") {
		t.Errorf("got %s, want that type among the few that are listed", got)
	}
}

func TestAPlanOfTheFirstReleaseShowsNoFalseFigure(t *testing.T) {
	data, _ := fixture(t, "plan.json")
	wantInProse(t, savedPlan(t, "plan.json"), "It costs 13,318 a month in your currency.", "That carries up to 200 MB/s; with the largest disk, 273 MB/s.")
	wantNotInProse(t, savedPlan(t, "plan.json"), "partial", "Batches")

	result, err := report.Read([]byte(strings.Replace(string(data), `"brokers": 2400,`, "", 1)))
	kafkatest.Must(t, err)
	plan, _ := result.(*planner.Plan)

	wantInProse(t, plan, "(partial: it leaves out brokers)")
	if got := planRows(t, plan)[0]["cost_partial"]; got != "true" {
		t.Errorf("got cost_partial %q, want true", got)
	}
}

func TestThePlansAnswerFollowsTheQuestion(t *testing.T) {
	for _, test := range []struct{ inputs, want string }{
		{"brokers=6", "6 brokers can carry 78.6 MB/s"},
		{"brokers=6 target-records=20k", "It fits on 6 brokers"},
		{"brokers=6 throughput=1TB/day", "It fits on 6 brokers"},
		{"brokers=6 target-mbps=100", "It does not fit: 6 brokers can carry 78.6 MB/s. 100 MB/s needs 8 brokers, decided by storage."},
		{"target-mbps=200 max-brokers=5", "It does not fit: 16 brokers. A cluster may have at most 5 brokers"},
		{"brokers=90 zones=3 hardware=kafka.m5.large", "It does not fit: 90 × kafka.m5.large. A cluster may have at most 60 brokers"},
		{"target-mbps=5000 zones=3 hardware=kafka.m5.large", "It does not fit: on kafka.m5.large, "},
		{"target-mbps=5000 zones=3 retention=30d hardware=msk", "machine types. The nearest: on kafka."},
	} {
		t.Run(test.inputs, func(t *testing.T) { wantInProse(t, planOf(t, test.inputs), test.want) })
	}

	wantInProse(t, planOf(t, "brokers=6", "throughput=1MB/s", "throughput=2MB/s"), "It fits on 6 brokers")
}

func TestAPlanSaysWhatItAssumedOfBatches(t *testing.T) {
	for _, test := range []struct{ inputs, want, other string }{
		{"target-mbps=10", "assumes full batches of 16 KiB", "batch-size=1KiB"},
		{"target-mbps=10 mean-batch=2KiB", "assumes batches of 2 KiB, from mean-batch", "mean-batch=256KiB"},
		// Each of 10 producers sends 100 times a second, so 1,000 batches share 1,024,000 bytes.
		{"target-mbps=1.024 record-size=100 producers=10 linger=10ms", "assumes batches of 1 KiB, from producers=10", "mean-batch=16KiB"},
	} {
		t.Run(test.inputs, func(t *testing.T) { wantInProse(t, planOf(t, test.inputs), test.want, test.other) })
	}
}

func TestRunwayNamesTheMonth(t *testing.T) {
	// At 10% a month, a disk that is 70% full is full after 3.7 months. The largest holds 13 times the load: 26.9 months.
	plan := planOf(t, smallPlan+" monthly-growth=10% broker-disk-throughput=1GB/s")
	wantInProse(t, plan, "Growing 10% a month, storage passes its margin at once, and is full in month 4.",
		"With the largest disk, the first to pass its margin is storage, in month 27.")

	wantNotInProse(t, planOf(t, smallPlan), "Runway", "passes its margin")
}

func TestAServiceWithItsOwnStorageHasNoDiskOrMemoryToBuy(t *testing.T) {
	plan := planOf(t, "target-mbps=200 hardware=express.m7g.large")
	wantNotInProse(t, plan, "A broker has", "Memory", "refill", "largest disk", "Batches")

	wantInProse(t, planOf(t, "target-mbps=10 zones=3 hardware=kafka.m5.large"), "8 GiB a broker")
}

func TestASimplePlanFitsAScreenOrTwo(t *testing.T) {
	const most = 62
	text := render(t, report.Text, savedPlan(t, "plan-simple.json"))
	if got := strings.Count(text, "\n"); got > most {
		t.Errorf("got %d lines, want at most %d:\n%s", got, most, text)
	}
}

func TestAPlanWithNoWorkloadsIsOneRowThatStartsAsReleased(t *testing.T) {
	const released = "target_mbps,brokers,binding,fits,max_mbps,partitions,network_in_brokers,network_out_brokers," +
		"disk_throughput_brokers,cpu_brokers,storage_brokers,replicas_brokers,stored_bytes,disk_bytes_per_broker," +
		"memory_bytes_per_broker,network_in_mbps,network_out_mbps,cross_zone_mbps,cost_per_month,rule_partitions," +
		"rule_servers,rule_disk_bytes,rule_memory_bytes,"

	got := render(t, report.CSV, planOf(t, "target-mbps=200 zones=3 hardware=msk monthly-growth=8%"))
	if !strings.HasPrefix(got, released) || strings.Count(got, "\n") != 2 {
		t.Errorf("got %s, want one row under %s", got, released)
	}
}

func TestManyWorkloadsAreFoldedInTextAndWholeInCSV(t *testing.T) {
	t.Parallel()
	workloads := append(slices.Repeat([]string{"throughput=0.1MB/s"}, 499), "throughput=50MB/s")
	plan := planOf(t, "zones=3 broker-price=100 disk-price=0.1", workloads...)
	plan.Formulas = nil

	text := render(t, report.Text, plan)
	wantNarrow(t, text)
	if got := strings.Count(text, "\n"); got > 120 {
		t.Errorf("got %d lines, want at most 120", got)
	}
	for _, want := range []string{"topic-499 50 ", "490 others 49 ", "490 more"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("got %s, want %q in it", text, want)
		}
	}

	rows := planRows(t, plan)
	if len(rows) != 501 {
		t.Errorf("got %d rows, want one for the cluster and 500 for the workloads", len(rows))
	}
	for _, prefix := range []string{"", "workload_"} {
		wantColumnSum(t, rows, prefix+"target_mbps", 99.9)
		wantColumnSum(t, rows, prefix+"cost_per_month", plan.MonthlyCost.Total)
		wantColumnSum(t, rows, prefix+"partitions", float64(plan.Partitions))
	}
}

func TestAPlansNamesStayText(t *testing.T) {
	const name = "=<b>é|*x*\x1b\n# e"
	plan := savedPlan(t, "plan-mix.json")
	plan.Name, plan.Hardware, plan.Workloads[0].Name, plan.Options[1].Hardware = name, name, name, name
	plan.Machine.Region, plan.MonthlyCost.Currency = name, name
	plan.Unfit = []planner.Unfit{{Hardware: name, Reason: name}}

	for _, format := range append([]report.Format{report.SVG}, proseFormats...) {
		out := render(t, format, plan)
		markup := format != report.Text && strings.Contains(out, "<b>") || format == report.Markdown && strings.Contains(out, "é|")
		if !strings.Contains(out, "é") || strings.Contains(out, "\x1b") || strings.Contains(out, "\n# e") || markup {
			t.Errorf("got %s in which the name is lost or is markup, want it as text:\n%.2000s", format, out)
		}
	}

	rows := planRows(t, plan)
	for _, got := range []string{rows[0]["hardware"], rows[0]["option_2_hardware"], rows[0]["currency"], rows[1]["workload"]} {
		if got != "'"+name {
			t.Errorf("got %q, want the name behind a quote", got)
		}
	}
}

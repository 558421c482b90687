package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/calibration"
	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/planfile"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

func (a *app) plan() *cobra.Command {
	command := &cobra.Command{
		Use: "plan [FILE.yaml]", Short: "Say how many brokers a load needs, and why", Args: between(0, 1),
		Example: `kperf plan shop.yaml                    # one cluster for all of a scenario's workloads
kperf plan shop.yaml --hardware msk     # rank the machine types by monthly cost
kperf plan shop.yaml --monthly-growth 8% --emit-scenario verify.yaml
kperf plan --target-mbps 200 --average-mbps 60 --retention 7d --zones 3
kperf plan --throughput 50k --record-size 1KB
kperf plan --daily-users 1M --records-per-user 100 --peak-factor 20
kperf plan --brokers 6                  # what do these carry?
kperf plan --target-mbps 200 --from calibrate.json
kperf plan --from inspect.json --growth 3`,
		Long: "MB is 10^6 bytes. The file is a scenario, or the name of a bundled one, or a list of these flags' names and values. " +
			"A workload's throughput is its peak, and `plan:` blocks take the flags' names. Flags override the file, in every workload. " +
			"It connects to nothing, and exits 3 if the load does not fit --brokers or the hardware.",
		ValidArgsFunction: completeScenario,
		RunE:              a.runPlan,
	}
	for _, row := range planinput.Table {
		rowFlag(command, row.Name, row.Group, row.Argument, row.Default, row.Help)
	}
	command.Flags().StringArray("from", nil, "take measurements from a saved run, sweep, limit or inspection; may repeat")
	describe(command, "from", "Measurements", "FILE.json")
	rowFlag(command, "emit-scenario", "Measurements", "FILE", "", "write the scenario that tests this plan on the real cluster")
	addOutput(command)
	addLabels(command)
	rowFlag(command, "explain", "Output", "", "", "show each formula with its numbers")
	a.addListHardware(command)
	return command
}

func (a *app) runPlan(command *cobra.Command, arguments []string) error {
	var problems problem.List
	out := readOutput(command, &problems)
	labels := readLabels(command, &problems)

	request := planfile.Request{Flags: planner.Inputs{}, Measured: len(repeated(command, "from")) > 0}
	flags := []string{"from", "explain"}
	for _, row := range planinput.Table {
		if text, ok := changed(command, row.Name); ok {
			request.Flags[row.Name] = text
			flags = append(flags, row.Name)
		}
	}

	load, err := readLoad(arguments, request)
	problems.Merge("", err)

	measured, err := readMeasurements(repeated(command, "from"), load.Inputs)
	problems.Merge("--from", err)
	if len(problems) > 0 {
		return problems
	}

	plan, err := planner.NewMix(load.Mix, measured)
	if err != nil {
		return err
	}

	plan.Warnings = append(plan.Warnings, load.Warnings...)
	plan.Provenance = provenance.Labelled(plan.Provenance, labels)
	plan.Command = repeatCommand(command, arguments, nil, flags...)
	if !switchedOn(command, "explain") {
		plan.Formulas = nil
	}

	err = a.emit(out, plan)
	if out.scenario != "" {
		err = errors.Join(err, a.savePlanTest(out.scenario, plan))
	}
	return cmp.Or(err, outcome(false, false, !plan.Fits))
}

func (a *app) savePlanTest(path string, plan *planner.Plan) error {
	if err := files.Write(path, []byte(calibration.Scenario(plan))); err != nil {
		return err
	}

	a.status.say("Saved " + path + ". To test the plan: kperf run " + path + " --bootstrap-server HOST:PORT")
	return nil
}

// readLoad returns what the flags describe, over the file if there is one.
func readLoad(arguments []string, request planfile.Request) (planfile.Load, error) {
	if len(arguments) == 0 {
		return planfile.Load{Mix: planner.Mix{Inputs: request.Flags}}, nil
	}

	name := arguments[0]
	data, err := scenarioText(name)
	if err == nil {
		return planfile.Read(name, data, request)
	}

	if _, notRate := units.ParseRate(name); notRate == nil {
		err = problem.New("", "the argument is a file; for a rate, write --target-mbps %s", name)
	}
	return planfile.Load{}, err
}

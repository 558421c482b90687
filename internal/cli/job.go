package cli

import (
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/kubernetes"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
)

func addJobFlags(command *cobra.Command) {
	rowFlag(command, "emit", "Workers", "KIND", "", "kubernetes: print a Job that runs the workers, and run nothing")
	rowFlag(command, "image", "Workers", "IMAGE", "", "the Job's image")
	rowFlag(command, "secret", "Workers", "NAME", "", "the Secret that holds the Job's properties, key stores and other files")
	rowFlag(command, "cpu", "Workers", "AMOUNT", "2", "that each of its pods requests")
	rowFlag(command, "memory", "Workers", "AMOUNT", "1Gi", "likewise")
}

func wantsJob(command *cobra.Command) bool {
	_, emit := changed(command, "emit")
	return emit
}

const needsAddress = "is needed, or each pod would start a cluster of its own"

// emitJob prints the Job of a command that runs one workload.
func (a *app) emitJob(command *cobra.Command, mode settings.Mode, given settings.Given, problems problem.List) error {
	job := newJob(command, nil, given, &problems)
	_, err := expect.ParseAll("--expect", repeated(command, "expect"))
	problems.Merge("", err)

	checked := asWorkerZero(given)
	if file, ok := checked["command-config"]; ok && isAbsent(file.Text) {
		delete(checked, "command-config")
		maps.DeleteFunc(checked, func(name string, value settings.Value) bool { return needsProperties(name, value.Text) })
		if _, ok := checked["bootstrap-server"]; !ok {
			checked["bootstrap-server"] = settings.Value{Text: addressInSecret}
		}
		if _, ok := checked[settings.SchemaRegistry]; !ok {
			checked[settings.SchemaRegistry] = settings.Value{Text: settings.RegistryOfPods}
		}
	}

	config, err := settings.Resolve(mode, checked)
	problems.Merge("", err)
	if err == nil && !config.Remote() {
		problems.Add("--bootstrap-server", needsAddress)
	}
	if len(problems) > 0 {
		return problems
	}

	job.Workers = config.Workers
	return job.Write(a.Out)
}

// newJob returns a Job whose pods repeat the command, and refuses the flags that cannot go into it. It gives the run an id
// if it has none.
func newJob(command *cobra.Command, arguments []string, given settings.Given, problems *problem.List) kubernetes.Job {
	_, err := units.Choice(flagText(command, "emit"), "kubernetes")
	problems.Merge("--emit", err)
	readLabels(command, problems)
	if len(repeated(command, "output")) > 0 {
		problems.Add("--output", "a pod's files go with it; use --format json, and save worker 0's log")
	}

	if _, ok := given["run-id"]; !ok {
		given["run-id"] = settings.Value{Text: strings.ToLower(rand.Text()[:8])}
	}
	job := kubernetes.Job{
		RunID:  given["run-id"].Text,
		Image:  flagText(command, "image"),
		Secret: flagText(command, "secret"),
		CPU:    flagText(command, "cpu"),
		Memory: flagText(command, "memory"),
	}

	texts := given.Texts()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		checkForJob(&job, name, given[name], problems)
		if settings.NamesFile(name) && job.Secret != "" {
			texts[name] = filepath.Base(texts[name]) // The file's name is its key in the Secret.
		}
	}

	job.Arguments = slices.Concat([]string{command.Name()}, arguments, settings.Arguments(texts),
		repeatFlags(command, "vary", "mode", "runs", "best", "format", "reporting-interval", "metrics-listen", "expect", settings.Label))
	return job
}

// checkForJob refuses a setting that a manifest must not hold, or that its pods could not honour.
func checkForJob(job *kubernetes.Job, name string, value settings.Value, problems *problem.List) {
	switch where := value.Where; {
	case settings.Secret(name), name == settings.SchemaRegistry && settings.HoldsSecret(name, value.Text):
		problems.Add(where, "may be a secret, and a manifest holds none; put it in --command-config, inside --secret")
	case name == settings.Fault && settings.HasCommand(value.Text):
		problems.Add(where, "a command may hold a secret, and a manifest holds none; run it yourself while the Job runs, "+
			"and the result shows what it did")
	case name == settings.Header && settings.HoldsSecret(name, value.Text):
		problems.Add(where, "a header may hold a secret, and a manifest holds none; keep its value inside --secret, and "+
			"refer to it through a config provider, as in KEY=${file:FILE:NAME}")
	case name == "worker":
		problems.Add(where, "each pod gets its own index")
	case settings.NamesFile(name) && job.Secret == "":
		problems.Add(where, "the pods need this file; name the Secret that holds it with --secret")
	case settings.NamesFile(name):
		problems.Merge(where, job.NeedFile(value.Text))
	}
}

// addressInSecret stands for the brokers that a properties file names, where that file exists only in the Secret.
const addressInSecret = "in-the-secret"

// needsProperties reports whether a setting may make sense only beside a properties file, which has the rest of a login
// and declares the config providers.
func needsProperties(name, text string) bool {
	return strings.HasPrefix(name, settings.CommandProperty+".s") || name == settings.Header && strings.Contains(text, "${")
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

// asWorkerZero returns settings with which to check what several workers will run.
func asWorkerZero(given settings.Given) settings.Given {
	checked := maps.Clone(given)
	for name, text := range map[string]string{"worker": "0", "run-id": "unset"} {
		if _, ok := checked[name]; !ok {
			checked[name] = settings.Value{Text: text}
		}
	}
	return checked
}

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
	rowFlag(command, "secret", "Workers", "NAME", "", "the Secret that holds the Job's properties, key stores and payload file")
	rowFlag(command, "cpu", "Workers", "AMOUNT", "2", "that each of its pods requests")
	rowFlag(command, "memory", "Workers", "AMOUNT", "1Gi", "likewise")
}

func (a *app) emitJob(command *cobra.Command, mode settings.Mode, given settings.Given, problems problem.List) error {
	text := func(name string) string { return command.Flags().Lookup(name).Value.String() }
	_, err := units.Choice(text("emit"), "kubernetes")
	problems.Merge("--emit", err)
	_, err = expect.ParseAll("--expect", repeated(command, "expect"))
	problems.Merge("", err)

	if _, ok := given["run-id"]; !ok {
		given["run-id"] = settings.Value{Text: strings.ToLower(rand.Text()[:8])}
	}
	job := kubernetes.Job{RunID: given["run-id"].Text, Image: text("image"), Secret: text("secret"), CPU: text("cpu"),
		Memory: text("memory")}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch where := given[name].Where; {
		case settings.Secret(name):
			problems.Add(where, "may be a secret, and a manifest holds none; put it in --command-config, inside --secret")
		case name == "worker":
			problems.Add(where, "each pod gets its own index")
		case (name == "command-config" || name == "payload-file") && job.Secret == "":
			problems.Add(where, "the pods need this file; name the Secret that holds it with --secret")
		}
	}
	if len(repeated(command, "output")) > 0 {
		problems.Add("--output", "a pod's files go with it; use --format json, and save worker 0's log")
	}
	config, err := settings.Resolve(mode, asWorkerZero(given))
	problems.Merge("", err)
	if err == nil && !config.Remote() {
		problems.Add("--bootstrap-server", "is needed, or each pod would start a cluster of its own")
	}
	if len(problems) > 0 {
		return problems
	}
	texts := given.Texts()
	for _, name := range []string{"command-config", "payload-file"} {
		if path, ok := texts[name]; ok {
			texts[name] = filepath.Base(path) // The file's name is its key in the Secret.
		}
	}
	job.Workers = config.Workers
	job.Arguments = append([]string{command.Name()}, settings.Arguments(texts)...)
	for _, name := range []string{"format", "reporting-interval", "metrics-listen"} {
		if value, ok := changed(command, name); ok {
			job.Arguments = append(job.Arguments, "--"+name, value)
		}
	}
	for _, condition := range repeated(command, "expect") {
		job.Arguments = append(job.Arguments, "--expect", condition)
	}
	return job.Write(a.Out)
}

// asWorkerZero returns the settings to check. The properties file may exist only in the Secret, and is then taken on trust.
func asWorkerZero(given settings.Given) settings.Given {
	checked := maps.Clone(given)
	checked["worker"] = settings.Value{Text: "0"}
	if file, ok := given["command-config"]; ok {
		if _, err := os.Stat(file.Text); err != nil {
			delete(checked, "command-config")
			if _, ok := checked["bootstrap-server"]; !ok {
				checked["bootstrap-server"] = settings.Value{Text: "in-the-secret"}
			}
		}
	}
	return checked
}

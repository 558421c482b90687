// Package kubernetes writes the manifest that runs kperf's workers as an Indexed Job.
package kubernetes

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// Job describes the workers.
type Job struct {
	RunID       string
	Workers     int
	Image       string
	Arguments   []string // of kperf; each pod takes its index from JOB_COMPLETION_INDEX
	Secret      string   // its files are in the pods' working folder
	CPU, Memory string

	Scenario Scenario      // zero if the command has none
	Saves    bool          // The command needs to write to ResultPath.
	Deadline time.Duration // of each pod; 0 for none

	files map[string]os.FileInfo // those of the Secret that this machine has, by key
}

// These are filled in with os.Expand: text/template would keep the linker from dropping unused methods,
// which makes the binary, and so its resident memory, much larger.
var (
	//go:embed job.yaml
	manifest string
	//go:embed scenario.yaml
	configMap string
)

var (
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
	secretName = regexp.MustCompile(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?)?$`)
	quantity   = regexp.MustCompile(`^\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?$`)
)

// Name returns the Job's name.
func (j Job) Name() string {
	const longest = 50 // leaves room for what Kubernetes adds for each pod
	name := "kperf-" + notInName.ReplaceAllString(strings.ToLower(j.RunID), "-")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// Write checks the job and prints its manifest.
func (j Job) Write(w io.Writer) error {
	var problems problem.List
	if j.Image == "" || strings.ContainsAny(j.Image, " \t\r\n") {
		problems.Add("--image", "needs the name of an image that holds kperf; the Dockerfile builds one")
	}
	if !secretName.MatchString(j.Secret) {
		problems.Add("--secret", "%q is not the name of a Secret", j.Secret)
	}

	for i, amount := range []string{j.CPU, j.Memory} {
		if !quantity.MatchString(amount) {
			problems.Add([]string{"--cpu", "--memory"}[i], "%q is not a quantity such as 2, 500m or 1Gi", amount)
		}
	}

	if len(j.Scenario.Text) > mostScenarioBytes {
		problems.Add("", "the scenario is too large for a ConfigMap: kubectl apply takes at most %s", units.Size(mostScenarioBytes))
	}

	if len(problems) > 0 {
		return problems
	}

	values := map[string]string{
		"name": j.Name(), "workers": strconv.Itoa(j.Workers), "image": quote(j.Image), "secret": quote(j.Secret), "cpu": quote(j.CPU),
		"memory": quote(j.Memory),
	}

	for _, argument := range j.Arguments {
		values["arguments"] += "\n            - " + quote(strings.ReplaceAll(argument, "$", "$$")) // Kubernetes would expand $(NAME)
	}

	if j.Deadline > 0 {
		values["deadline"] = fmt.Sprintf("\n      activeDeadlineSeconds: %.0f", min(j.Deadline.Seconds(), math.MaxInt32))
	}

	text := manifest + j.volumes()
	if j.Scenario.Text != "" {
		values["file"], values["scenario"] = quote(path.Base(j.Scenario.Path)), block(j.Scenario.Text)
		head, job, _ := strings.Cut(text, "apiVersion:")
		text = head + configMap + "apiVersion:" + job
	}

	_, err := io.WriteString(w, os.Expand(text, func(name string) string { return values[name] }))
	return err
}

// quote returns a JSON string, which is YAML whatever it holds.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string can be encoded.
	return strings.TrimSpace(quoted.String())
}

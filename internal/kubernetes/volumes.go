package kubernetes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/kperf/kperf/internal/units"
)

// The pods' files.
const (
	SecretFolder = "/etc/kperf" // and their working folder, if the Job has a Secret
	ResultPath   = resultFolder + "/result.json"

	scenarioFolder = "/scenario"
	resultFolder   = "/results"
)

// mostScenarioBytes leaves room for the copy that kubectl apply keeps in an annotation, of at most 256 KiB.
const mostScenarioBytes = 200_000

// mostSecretBytes is what the API server lets the files of a Secret add up to.
const mostSecretBytes = 1 << 20

// NeedFile notes a file that the pods read from the Secret, and returns an error if the Secret could not hold it beside the
// others. A file that is not on this machine is taken on trust.
func (j *Job) NeedFile(path string) error {
	file, _ := os.Stat(path)
	if file == nil {
		return nil
	}

	key := filepath.Base(path)
	if other, taken := j.files[key]; taken {
		if os.SameFile(file, other) {
			return nil
		}
		return fmt.Errorf("a Secret has no folders, and another of the Job's files is also called %s; rename one", key)
	}

	total := file.Size()
	for _, other := range j.files {
		total += other.Size()
	}
	if total > mostSecretBytes {
		return fmt.Errorf("a Secret holds at most 1 MiB, and with %s it would have %s bytes; use a smaller file, such as "+
			"inspect --capture-size 900KB makes", key, units.Whole(total))
	}

	if j.files == nil {
		j.files = map[string]os.FileInfo{}
	}
	j.files[key] = file
	return nil
}

// Scenario is the file that a Job's command runs. A ConfigMap carries it.
type Scenario struct {
	Path string // in the pods, from ScenarioPath
	Text string
}

var notInKey = regexp.MustCompile(`[^\w.-]+|^\.+`)

// ScenarioPath returns where the pods find a scenario. It keeps the file's name as far as a ConfigMap's key can, because
// a scenario with no name is called after its file.
func ScenarioPath(file string) string {
	const longest = 200

	key := notInKey.ReplaceAllString(filepath.Base(file), "-")
	return scenarioFolder + "/" + key[max(0, len(key)-longest):]
}

// volumes returns the end of the manifest's template: what the container mounts, and the pod's volumes.
func (j Job) volumes() string {
	var workingDir, mounts, volumes string
	add := func(name, folder string, readOnly bool, source string) {
		mounts += fmt.Sprintf("            - name: %s\n              mountPath: %s\n              readOnly: %t\n", name, folder, readOnly)
		volumes += fmt.Sprintf("        - name: %s\n          %s\n", name, source)
	}

	if j.Secret != "" {
		workingDir = "          workingDir: " + SecretFolder + "\n"
		add("client", SecretFolder, true, "secret:\n            secretName: ${secret}\n            defaultMode: 288 # 0440")
	}
	if j.Scenario.Text != "" {
		add("scenario", scenarioFolder, true, "configMap:\n            name: ${name}")
	}
	if j.Saves {
		add("results", resultFolder, false, "emptyDir: {}")
	}

	if mounts == "" {
		return ""
	}
	return workingDir + "          volumeMounts:\n" + mounts + "      volumes:\n" + volumes
}

// block returns text as a YAML value: line by line, for people to read, unless it has characters that YAML takes for
// the end of a line or does not allow.
func block(text string) string {
	unusual := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(text, unusual) || !strings.HasSuffix(text, "\n") {
		return fmt.Sprintf("%+q", text) // YAML has all of Go's escapes.
	}
	return "|2+\n    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
}

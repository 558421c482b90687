package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/report"
)

func stemOf(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// freeName returns the path, or else the first like it that no file has.
func freeName(path string) string {
	extension := filepath.Ext(path)
	return files.FreeStem(stemOf(path), extension) + extension
}

// withJSON adds a JSON file under a new name if the outputs have none, because no other format can be read back.
// A folder that takes no file is no reason to refuse the command.
func (a *app) withJSON(out output, kind string) output {
	if slices.ContainsFunc(out.paths, isJSON) {
		return out
	}

	stem := "kperf-" + kind
	if len(out.paths) > 0 {
		stem = stemOf(out.paths[0])
	}

	path := freeName(stem + ".json")
	if err := files.CheckWritable(path); err != nil {
		a.warn("The result is not saved as JSON: " + err.Error() + ". Name a file with -o.")
		return out
	}

	out.paths = append(slices.Clone(out.paths), path)
	return out
}

// keepEarlier copies what a file held before this command first writes it.
func (a *app) keepEarlier(path string) error {
	if _, seen := a.earlier[path]; seen {
		return nil
	}

	kept := ""
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		kept = freeName(stemOf(path) + ".earlier.json")
		if err := files.Copy(path, kept); err != nil {
			return err
		}
		a.status.say("The earlier " + path + " is kept as " + kept + ", and removed if the new result is complete.")
	}

	a.earlier[path] = kept
	return nil
}

func (a *app) dropEarlier(path string) {
	if kept := a.earlier[path]; kept != "" {
		os.Remove(kept)
	}
	a.earlier[path] = ""
}

// rescue saves a measurement that did not get where it was meant to.
func (a *app) rescue(result report.Result) {
	for _, folder := range []string{".", os.TempDir()} {
		path := freeName(filepath.Join(folder, "kperf-"+result.ResultKind()+".json"))
		if a.save(path, rendererOf(result), true) == nil {
			a.status.say("An output failed, so the result is saved in " + path + ".")
			return
		}
	}
}

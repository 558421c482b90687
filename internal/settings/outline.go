package settings

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/kperf/kperf/internal/problem"
)

// Outline is a workload's settings as they were written, for a reader that does not run them. Each value has been
// read and checked. The rules of a run have not been applied, and no default depends on another setting.
type Outline struct {
	*Config
	// Unread is the properties file, if one was named and is not to be had. It often exists only beside the cluster.
	Unread Value
}

// Outlines lays each workload over what they share, as ResolveMix does. With no workloads, it outlines the shared draft.
func Outlines(shared Draft, workloads []Draft) ([]Outline, error) {
	var m mixer
	if len(workloads) > 0 {
		m.gather(shared, workloads)
	} else {
		given, _ := shared.read(&m.problems)
		m.members = []*member{{Draft: shared, given: given, place: Place{Name: shared.Name, NamedAt: shared.where()}}}
	}

	var outlines []Outline
	for _, w := range m.members {
		var outline Outline
		if file, named := w.given["command-config"]; named && outOfReach(file.Text) {
			outline.Unread = file
			delete(w.given, "command-config")
		}

		config, problems := parse(w.Mode, w.given)
		m.problems.Merge("", problems.Err())
		config.Place = w.place
		config.chooseValues()

		outline.Config = config
		outlines = append(outlines, outline)
	}
	return outlines, m.problems.Err()
}

func outOfReach(path string) bool {
	file, err := os.Open(path)
	if err == nil {
		_ = file.Close() // Nothing was written.
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// Owns reports whether a setting was written for this workload or its topic, and not for all workloads.
func (o Outline) Owns(name string) bool {
	value, given := o.given[name]
	if value.fromProperties {
		value = o.given["command-config"]
	}
	return given && !value.inherited
}

// SecurityProtocol is the name of the setting that says whether clients use TLS.
const SecurityProtocol = CommandProperty + ".security.protocol"

// Encrypted reports whether the clients use TLS.
func (o Outline) Encrypted() (bool, error) {
	protocol, err := o.security.Protocol()
	if err != nil {
		return false, problem.New(o.Where(SecurityProtocol), "%v", err)
	}
	return strings.HasSuffix(protocol, "SSL"), nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// attempt is settings that a command set out to run. Only a result holds their warnings, and when there is none,
// an ignored property may well be the reason.
type attempt struct {
	shared    settings.Draft
	workloads []settings.Draft
}

func (a *app) attempt(draft settings.Draft) { a.attempts = append(a.attempts, attempt{shared: draft}) }

// attemptScenario notes the first cell of each experiment, which is the first to connect.
func (a *app) attemptScenario(scenario *sweep.Scenario, flags perf.Settings) {
	for _, e := range scenario.Experiments {
		shared := settings.Draft{
			Mode:     settings.Mode(cmp.Or(e.Mode, perf.ModeProduce)),
			Settings: map[string]string{},
			Origins:  map[string]string{},
		}

		maps.Copy(shared.Settings, e.Settings)
		for _, axis := range e.Vary {
			if len(axis.Values) > 0 {
				shared.Settings[axis.Name] = axis.Values[0]
			}
		}
		for name := range shared.Settings {
			if _, isFlag := flags[name]; !isFlag {
				shared.Origins[name] = "scenario " + scenario.Name
			}
		}

		var workloads []settings.Draft
		for _, w := range e.Workloads {
			mode := settings.Mode(cmp.Or(w.Mode, e.Mode))
			workloads = append(workloads, settings.Draft{Name: w.Name, Mode: mode, Settings: w.Settings, Origins: w.Origins})
		}
		a.attempts = append(a.attempts, attempt{shared, workloads})
	}
}

// exit says why a command failed, unless its report has, and returns the exit code.
func (a *app) exit(ctx context.Context, err error) int {
	a.status.clear()
	if code, reported := errors.AsType[exitError](err); reported || err == nil {
		return int(code)
	}

	if errors.Is(err, sweep.ErrShareDone) {
		a.status.say("This worker has done its share, and worker 0 has the result.")
		return ExitDone
	}

	unsaved, hasResult := errors.AsType[outputError](err)
	if ctx.Err() != nil {
		switch {
		case hasResult:
			a.fail(unsaved.Error())
		case a.linked:
			a.fail("interrupted")
		default:
			a.status.say("Interrupted before there was a result to report or save.")
		}
		return ExitInterrupted
	}

	if !hasResult {
		a.warnOfAttempts()
	}
	a.fail(a.hideStrayWords(err.Error()))

	if problem.Is(err) {
		return ExitBadInput
	}
	return ExitFailed
}

func (a *app) warnOfAttempts() {
	for _, tried := range a.attempts {
		for _, w := range settings.Warnings(tried.shared, tried.workloads) {
			a.warn(w.Message)
		}
	}
}

// warn says a warning once, however many workloads have it.
func (a *app) warn(message string) {
	if !a.warned[message] {
		a.warned[message] = true
		a.status.alert(document.Yellow, "kperf: warning: "+message)
	}
}

// fail says a cause of failure. Scripts that were written for Apache's tools search for the lines with ERROR.
func (a *app) fail(message string) {
	prefix := "kperf: "
	for line := range strings.Lines(message) {
		if a.linked {
			prefix = "kperf: ERROR: "
		}
		a.status.alert(document.Red, strings.TrimRight(prefix+line, " \n"))
		prefix = ""
	}
}

// hideStrayWords takes out of a message the arguments that follow a secret property. A secret with a space and no quotes
// reaches kperf as several arguments, and the later ones are then reported as an unknown flag or a missing file.
func (a *app) hideStrayWords(message string) string {
	afterSecret := false
	for _, argument := range a.Arguments {
		name, _, _ := strings.Cut(strings.TrimPrefix(argument, "--command-property="), "=")
		header := strings.TrimPrefix(argument, "--header=")

		switch {
		case settings.SecretProperty(name):
			afterSecret = true
			if argument != name { // It may have lost its flag, and been taken for a file.
				message = strings.ReplaceAll(message, argument, name+"="+settings.Hidden)
			}
		case settings.HoldsSecret(settings.Header, header) && !strings.HasPrefix(header, "-"):
			afterSecret = true
			message = strings.ReplaceAll(message, header, settings.Hidden)
		case afterSecret && !a.hasFlag(name) && !settings.KnownProperty(name) && strings.Trim(argument, "-") != "":
			message = hideWord(hideWord(message, argument), name)
		default:
			afterSecret = false
		}
	}
	return message
}

func hideWord(message, word string) string {
	if word == "" {
		return message
	}

	whole := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `(\W|$)`)
	return whole.ReplaceAllString(message, "${1}"+settings.Hidden+"${2}")
}

// hasFlag reports whether any command has a flag, which is given with its dashes.
func (a *app) hasFlag(word string) bool {
	name, long := strings.CutPrefix(word, "--")
	hasIt := func(command *cobra.Command) bool { return command.Flags().Lookup(name) != nil }
	return word == "-o" || long && slices.ContainsFunc(a.root().Commands(), hasIt)
}

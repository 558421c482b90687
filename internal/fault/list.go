package fault

import (
	"slices"
	"strings"
)

// None stands for an empty list, so that a flag can drop the faults of a file.
const None = "none"

// Most is the largest number of faults in one run.
const Most = 100

// Split cuts a list into the texts of its faults. A line break or a semicolon ends a fault, but a command keeps its
// own semicolons: those that no time and action follow.
func Split(list string) (texts []string) {
	for line := range strings.Lines(list) {
		start, end := 0, 0
		inCommand := false
		for piece := range strings.SplitSeq(line, ";") {
			action := actionOf(piece)
			if end == 0 || !inCommand || action != "" {
				texts = append(texts, "")
				start = end
				inCommand = action == Run
			}

			end += len(piece)
			texts[len(texts)-1] = strings.TrimSpace(line[start:end])
			end++
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// Read returns the faults of a list, and passes over what is none. It is for a list that is checked elsewhere.
func Read(list string) (faults []Fault) {
	for _, text := range Split(list) {
		if f, err := Parse(text); err == nil {
			faults = append(faults, f)
		}
	}
	return faults
}

// actionOf returns the action of a text that starts like a fault, and otherwise "".
func actionOf(text string) Action {
	p := parser{rest: text}
	if p.time() != nil || p.action() != nil {
		return ""
	}
	return p.Action
}

// Join returns a list on one line, as it may be shown and saved.
func Join(faults []Fault) string {
	if len(faults) == 0 {
		return None
	}

	texts := make([]string, len(faults))
	for i, f := range faults {
		texts[i] = f.String()
	}
	return strings.Join(texts, "; ")
}

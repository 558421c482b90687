// Package warning holds the stable code of everything that kperf warns of.
package warning

import "fmt"

// Code is the kind of a warning.
type Code string

// Warning is an observation, a likely cause and a remedy.
type Warning struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// New returns a warning with a formatted message.
func New(code Code, format string, args ...any) Warning {
	return Warning{code, fmt.Sprintf(format, args...)}
}

// Subject is the same for two warnings that say the same thing. Those of one code differ only in
// their figures, except those that each name a setting or a fault.
func Subject[C ~string](code C, message string) string {
	switch code {
	case PropertyUnknown, PropertyIgnored, SettingIgnored, SettingAdjusted, FaultSkipped:
		return message
	default:
		return string(code)
	}
}

// Package junit writes test results as JUnit XML, in the form that Jenkins, GitLab and GitHub's actions all read.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
)

// Suite is the cases of one result.
type Suite struct {
	Name   string
	Output string // the whole report, as text
	Cases  []Case
}

// Case is one thing that could have failed. A CI server follows it by its class and name, so they hold no figure.
type Case struct {
	Class   string
	Name    string
	Status  Status
	Message string
	Seconds float64
}

// Status is how a case ended. Any but Passed and Skipped is the type of a failure.
type Status string

// The statuses.
const (
	Passed      Status = "passed"
	Skipped     Status = "skipped"
	Missed      Status = "missed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

type counts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type rootElement struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suite suiteElement `xml:"testsuite"`
}

type suiteElement struct {
	counts
	Skipped int           `xml:"skipped,attr"`
	Cases   []caseElement `xml:"testcase"`
	Output  string        `xml:"system-out,omitempty"`
}

type caseElement struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Time    string  `xml:"time,attr"`
	Skipped *reason `xml:"skipped"`
	Failure *reason `xml:"failure"`
	Output  string  `xml:"system-out,omitempty"`
}

// reason has its message twice, because Jenkins heads a failure with the attribute, and GitLab shows only the text.
type reason struct {
	Message string `xml:"message,attr"`
	Type    Status `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// Write writes a file of one suite.
func (s Suite) Write(w io.Writer) error {
	suite := suiteElement{counts: counts{Name: document.Printable(s.Name), Tests: len(s.Cases)}, Output: s.Output}
	seconds := 0.0
	seen := map[[2]string]int{}
	for _, c := range s.Cases {
		element := c.element()

		// GitLab shows cases with one class and name as a single case.
		key := [2]string{element.Class, element.Name}
		seen[key]++
		if seen[key] > 1 {
			element.Name += fmt.Sprintf(" (%d)", seen[key])
		}

		switch {
		case element.Skipped != nil:
			suite.Skipped++
		case element.Failure != nil:
			suite.Failures++
		}
		seconds += c.Seconds
		suite.Cases = append(suite.Cases, element)
	}
	suite.Time = timeText(seconds)

	text, err := xml.MarshalIndent(rootElement{counts: suite.counts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}

	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (c Case) element() caseElement {
	// Jenkins takes what stands before the last dot for a package.
	class := "kperf." + strings.ReplaceAll(c.Class, ".", "_")
	element := caseElement{Class: document.Printable(class), Name: document.Printable(c.Name), Time: timeText(c.Seconds)}
	message := document.Printable(c.Message)

	switch c.Status {
	case Passed:
		element.Output = message
	case Skipped:
		element.Skipped = &reason{Message: message, Text: message}
	default:
		element.Failure = &reason{Message: message, Type: c.Status, Text: message}
	}
	return element
}

func timeText(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

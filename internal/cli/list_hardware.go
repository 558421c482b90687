package cli

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kperf/kperf/internal/hardware"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/report"
)

// addListHardware gives the plan command a flag that lists the machines in place of planning.
func (a *app) addListHardware(command *cobra.Command) {
	rowFlag(command, "list-hardware", "Cluster", "", "", "list the machine types, or those that --hardware names, and plan nothing")

	plan := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if switchedOn(command, "list-hardware") {
			return a.listHardware(command, arguments)
		}
		return plan(command, arguments)
	}
}

func (a *app) listHardware(command *cobra.Command, arguments []string) error {
	var problems problem.List
	out := readOutput(command, &problems)
	checkListing(command, arguments, out, &problems)

	machines, err := hardware.Find(cmp.Or(flagText(command, "hardware"), hardware.All), flagText(command, "hardware-file"))
	problems.Merge("--hardware", err)
	if len(problems) > 0 {
		return problems
	}

	render := func(w io.Writer, format report.Format) error { return writeMachines(w, format, machines) }
	_, err = a.deliver(out, render, true)
	return err
}

// checkListing refuses the inputs of a plan, since a user may expect them to change the list.
func checkListing(command *cobra.Command, arguments []string, out output, problems *problem.List) {
	if len(arguments) > 0 {
		problems.Add("--list-hardware", "reads no plan file; name a file of machines with --hardware-file")
	}

	applies := oneOf("list-hardware", "hardware", "hardware-file", "format", "output")
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !applies(flag.Name) {
			problems.Add("--"+flag.Name, "does not apply to --list-hardware; to rank the machines for a load, use --hardware all")
		}
	})

	for _, path := range out.paths {
		if format := formatOf(path); format == report.SVG || format == report.PNG || format == report.JUnit {
			problems.Add("--output", "the list has no picture and no tests; save it as .json, .csv, .md, .txt or .html")
		}
	}
}

func writeMachines(w io.Writer, format report.Format, machines []hardware.Machine) error {
	switch format {
	case report.JSON:
		return writeMachinesJSON(w, machines)
	case report.CSV:
		return hardware.WriteCSV(w, machines)
	case report.Markdown:
		return machinesDocument(machines).WriteMarkdown(w)
	case report.HTML:
		return machinesDocument(machines).WriteHTML(w, nil)
	default:
		return machinesDocument(machines).WriteText(w)
	}
}

// machinesDocument has a table for each offer, so that the region, source and date fit a terminal.
func machinesDocument(machines []hardware.Machine) *document.Document {
	d := &document.Document{
		Title: units.Plural(len(machines), "machine type"),
		Context: "Rates are sustained, never bursts. Prices leave out attached and managed storage, and traffic. " +
			"docs/hardware.md explains the sources.",
	}

	for _, m := range machines {
		offer := offerOf(m)
		at := slices.IndexFunc(d.Sections, func(s document.Section) bool { return s.Heading == offer })
		if at < 0 {
			at = len(d.Sections)
			d.Sections = append(d.Sections, document.Section{Heading: offer, Table: newMachineTable()})
		}
		d.Sections[at].Table.Add(machineCells(m)...)
	}
	return d
}

func offerOf(m hardware.Machine) string {
	parts := []string{cmp.Or(string(m.Provider), "no provider"), m.Region, m.Currency, "source: " + m.Source, m.Date}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func newMachineTable() *document.Table {
	return &document.Table{Columns: []document.Column{
		{Title: "type", Names: true},
		{Title: "vCPUs", Number: true},
		{Title: "memory GiB", Number: true, Spare: 3},
		{Title: "network MB/s", Number: true},
		{Title: "disk MB/s", Number: true},
		{Title: "local disk GB", Number: true},
		{Title: "ingress MB/s", Number: true},
		{Title: "egress MB/s", Number: true},
		{Title: "replicas", Number: true, Spare: 2},
		{Title: "an hour", Number: true, Spare: 1},
		{Title: "a month", Number: true},
	}}
}

func machineCells(m hardware.Machine) []string {
	cells := []string{m.Name}
	for _, figure := range []float64{
		m.CPUs, m.MemoryBytes / units.GiB, m.NetworkMBps, m.DiskMBps, m.LocalDiskBytes / units.GB,
		m.IngressMBps, m.EgressMBps, float64(m.Replicas),
	} {
		if figure == 0 {
			cells = append(cells, "")
		} else {
			cells = append(cells, units.Short(figure))
		}
	}

	hourly, monthly := "", "unknown"
	if m.Hourly.Known {
		hourly = units.Grouped(m.Hourly.Amount, 3)
	}
	if price := m.Monthly(); price.Known {
		monthly = units.Figure(price.Amount)
	}
	return append(cells, hourly, monthly)
}

// listedMachine has the units of a plan's JSON. A price that is not known is left out.
type listedMachine struct {
	Name           string            `json:"name"`
	Family         string            `json:"family,omitempty"`
	Provider       hardware.Provider `json:"provider,omitempty"`
	CPUs           float64           `json:"vcpus,omitempty"`
	MemoryBytes    float64           `json:"memory_bytes,omitempty"`
	NetworkMBps    float64           `json:"network_mbps,omitempty"`
	Disk           hardware.DiskKind `json:"disk"`
	DiskMBps       float64           `json:"disk_mbps,omitempty"`
	LocalDiskBytes float64           `json:"local_disk_bytes,omitempty"`
	Replicas       int               `json:"replicas_recommended,omitempty"`
	IngressMBps    float64           `json:"ingress_quota_mbps,omitempty"`
	EgressMBps     float64           `json:"egress_quota_mbps,omitempty"`
	Hourly         json.Number       `json:"price_per_hour,omitempty"`
	Monthly        json.Number       `json:"price_per_month,omitempty"`
	Currency       string            `json:"currency,omitempty"`
	Region         string            `json:"region,omitempty"`
	Source         string            `json:"source"`
	Date           string            `json:"date,omitempty"`
}

func writeMachinesJSON(w io.Writer, machines []hardware.Machine) error {
	list := struct {
		Kind     string          `json:"kind"`
		Version  int             `json:"version"`
		Machines []listedMachine `json:"machines"`
	}{Kind: "hardware", Version: 1}

	for _, m := range machines {
		list.Machines = append(list.Machines, listedMachine{
			Name: m.Name, Family: m.Family, Provider: m.Provider,
			CPUs: m.CPUs, MemoryBytes: m.MemoryBytes, NetworkMBps: m.NetworkMBps,
			Disk: m.DiskKind, DiskMBps: m.DiskMBps, LocalDiskBytes: m.LocalDiskBytes,
			Replicas: m.Replicas, IngressMBps: m.IngressMBps, EgressMBps: m.EgressMBps,
			Hourly: json.Number(m.Hourly.String()), Monthly: json.Number(m.Monthly().String()), Currency: m.Currency,
			Region: m.Region, Source: m.Source, Date: m.Date,
		})
	}

	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(list)
}

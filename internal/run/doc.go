// Package run carries out one run. A run owns the cluster and the clock, and three kinds of thing plug into it.
//
// A workload is topics with producers, consumers or both. What it does in each phase is up to its driver: a sender
// writes, a reader reads, and a loop does both and checks every record.
//
// A probe is sampled on each tick of the clock. Probes record the series, report progress, watch the cluster that
// kperf started, and free its disk.
//
// An event happens at a time, or some time after the event before it: a late workload starts, or a member joins a group.
//
// [Execute] takes all workloads through one phase before any begins the next: connect, prepare the topics, open the
// clients, fill, join the groups, warm up, measure, and clean up. So if one workload cannot start, none does.
//
// The package reports counts and histograms. Rates, verdicts and the saved form of a result belong to package perf.
package run

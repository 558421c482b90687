// Package omb turns the files of the OpenMessaging Benchmark (OMB) into a scenario that means the same.
//
// A workload file gives the load: topics, clients, records, rate and times. A driver file gives the system under test,
// which for Kafka is its topic and client settings in Java's properties syntax. OMB calls a consumer group a subscription.
//
// The scenario's comments say whatever differs or was left out. It never holds a secret, nor an address to send load to.
package omb

import (
	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
)

// File is a file's content, and its path for messages.
type File struct {
	Path string
	Data []byte
}

// Import returns the scenario for a workload and a driver, which may be nil. It reads the workload's payload file, if
// that is at hand. Its error is a problem.List, with the lines of the two files.
func Import(workloadFile File, driverFile *File) (string, error) {
	var problems problem.List
	w := readWorkload(workloadFile, &problems)
	d := &driver{}
	if driverFile != nil {
		d = readDriver(*driverFile, &problems)
	}
	if len(problems) > 0 {
		return "", problems
	}

	s := newScenario(w)
	s.addClients(w)
	s.addRecords(w)
	s.addPace(w)
	s.addDriver(d)
	s.makeRoom(w.size)
	s.fit()
	if len(s.problems) > 0 {
		return "", s.problems
	}

	text := s.text()
	if len(text) > files.MaxConfigBytes {
		return "", problem.New(workloadFile.Path, "its scenario would pass the limit of 1 MB")
	}
	return text, nil
}

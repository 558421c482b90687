package omb

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// keyCount is how many keys OMB has.
const keyCount = 10_000

func (s *scenario) addRecords(w *workload) {
	if w.randomized.value {
		s.addRandomValues(w)
	} else if path, size := findPayload(w); path != "" {
		s.addPayloadFile(w, path, size)
	} else {
		s.addStandIn(w)
	}

	if w.keys.value == noKey {
		return
	}

	distribution := payload.RandomKeys
	if w.keys.value == roundRobin {
		distribution = payload.RangeKeys
	}
	s.set("key-distribution", string(distribution), w.keys.where, "")
	s.set("record-key-range", strconv.Itoa(keyCount), w.keys.where, "")
	s.remark("OMB's keys have 10 random characters. kperf has as many keys, but they are numbers of up to %d digits.", w.keyBytes())
}

// keyBytes is what kperf counts for a record's key.
func (w *workload) keyBytes() int64 {
	if w.keys.value == noKey {
		return 0
	}
	return int64(len(strconv.Itoa(keyCount - 1)))
}

func (s *scenario) addRandomValues(w *workload) {
	s.setCount("record-size", w.size, "")
	s.set("payload", string(payload.Random), w.randomized.where, "")
	if w.randomShare.value < 1 {
		s.set(settings.PayloadZeros, units.Plain(1-w.randomShare.value), w.randomShare.where, "")
	}

	pool := w.poolSize
	pool.value = max(1, min(pool.value, settings.MaxPoolValues, settings.MaxPoolBytes/w.size.value))
	if pool.value < w.poolSize.value {
		s.remark("randomizedPayloadPoolSize is %d, and kperf's pool holds %d values of this size.", w.poolSize.value, pool.value)
	}
	s.setCount(settings.PayloadPool, pool, "")
}

// makeRoom raises the limits that a large record passes, unless the driver has set the client's.
func (s *scenario) makeRoom(size field[int64]) {
	const overhead = 1000 // of a record, its batch and its request
	const request, message = settings.CommandProperty + ".max.request.size", settings.TopicConfig + ".max.message.bytes"

	if size.value+overhead <= units.MiB || s.has(request) {
		return
	}

	room := strconv.FormatInt(size.value+overhead, 10)
	s.set(request, room, size.where, "")
	if !s.has(message) {
		s.set(message, room, size.where, "")
	}
	s.remark("max.request.size and the topics' max.message.bytes make room for a record of this size. OMB's driver needs them too.")
}

// findPayload looks in the working folder, as OMB does, and then in the workload's folder and those above it, one of
// which is the top of a copy of OMB. The path is absolute, so that the scenario runs from any folder.
func findPayload(w *workload) (path string, size int64) {
	name := w.payloadFile.value
	candidates := []string{name}
	if below, err := filepath.Abs(w.path); err == nil && !filepath.IsAbs(name) {
		for folder := filepath.Dir(below); folder != below; folder = filepath.Dir(folder) {
			candidates = append(candidates, filepath.Join(folder, name))
			below = folder
		}
	}

	for _, candidate := range candidates {
		info, err := os.Stat(candidate)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if path, err := filepath.Abs(candidate); err == nil {
			return path, info.Size()
		}
	}
	return "", 0
}

func (s *scenario) addPayloadFile(w *workload, path string, size int64) {
	if size != w.size.value {
		s.problems.Add(w.payloadFile.where, "payloadFile %q has %s, and messageSize is %d; they must be equal",
			path, units.Plural(size, "byte"), w.size.value)
	}

	s.set("payload-file", path, w.payloadFile.where, "every record is these "+units.Plural(size, "byte"))
	s.set("payload-delimiter", payload.NoDelimiter, w.payloadFile.where, "matches nothing, so the file is sent whole")
}

// addStandIn repeats one value, as OMB would the file's, so that a batch compresses as well.
func (s *scenario) addStandIn(w *workload) {
	s.setCount("record-size", w.size, "")
	s.set(settings.PayloadPool, "1", w.payloadFile.where, "every record has the same value, as in OMB")

	if w.payloadFile.value == "" {
		s.remark("The workload names no payloadFile, so the payload is made up: one value of messageSize.")
		return
	}
	s.remark("The payloadFile %q is not at hand, so the payload is made up: one value of the same size.", w.payloadFile.value)
}

package omb

import (
	"cmp"
	"strings"
)

// javaDefaults are those of OMB's client, Java's 3.6.1, that are not kperf's.
var javaDefaults = []struct {
	key, value  string
	ofConsumers bool
}{
	{"linger.ms", "0", false},
	{"send.buffer.bytes", "131072", false},
	{"receive.buffer.bytes", "65536", true}, // A producer's is half of that, but it receives next to nothing.
}

func (s *scenario) addJavaDefaults() {
	const remark = "the default of Java's client 3.6.1, which OMB uses"

	for _, standard := range javaDefaults {
		name := rowOf(standard.key).Name
		if !s.has(name) && (s.reads || !standard.ofConsumers) {
			s.set(name, standard.value, s.source, remark)
		}
	}

	if ceiling := rowOf("retry.backoff.max.ms").Name; !s.has(ceiling) {
		backoff := rowOf("retry.backoff.ms")
		given := s.checked[backoff.Name]
		s.set(ceiling, cmp.Or(given.Text, backoff.Default), cmp.Or(given.Where, s.source), "that client's backoff does not grow")
	}
}

const (
	autoCommit     = "enable.auto.commit"
	commitInterval = "auto.commit.interval.ms"
)

// commitsOnTimer reports whether OMB leaves commits to Java's consumer. It does only if the driver says so.
func commitsOnTimer(d *driver) bool {
	p, _ := d.consumer.find(autoCommit)
	return strings.EqualFold(p.value, "true")
}

func (s *scenario) addCommits(d *driver) {
	if commitsOnTimer(d) {
		return
	}

	s.set(rowOf(commitInterval).Name, "100", s.source, "in place of a commit after each poll")
	s.remark("OMB commits after each poll that had records, unless enable.auto.commit is true. Here a consumer that has read " +
		"something commits every 100 ms, so a busy one commits less often than OMB's.")
}

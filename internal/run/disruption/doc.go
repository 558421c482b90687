// Package disruption works out what happened to a cluster during a run, and what that did to a workload. It connects
// to nothing and reads no clock.
//
// A [Tracker] turns answers to Metadata into events, and [WithSilences] adds the times in which a broker did not answer.
// A [Step] is one thing that a drill did. [Episodes] groups steps and events by their cause. An episode has one stage
// for its start, and another for each return of a broker, which can disturb the load a second time.
//
// A [Journal] keeps a workload's seconds around the events. [Analyze] compares them with the seconds before each episode.
// A bout is a stretch of seconds that were not normal, and a stage has recovered at the end of its last bout.
package disruption

// Package produce sends records to Kafka and accounts for every one of them.
//
// [Open] connects the [Producers], which then send one [Load] after another: a warm-up, a backlog or the
// measurement. A load under way is a [Sending], and it ends in an [Outcome], where each record that was due
// is acknowledged, failed, unconfirmed or unsent. Answers are counted in tallies, at most one for each core.
// Latency is kept both from when a record was sent and from when it was due, because only the second is
// free of coordinated omission.
//
// An engine is one producer, and there are two kinds.
//
// The client engine hands records to franz-go's producer one at a time, as an application would. Each
// record travels in an envelope, which carries its times and is reused once the record is answered.
//
// The batch engine builds its own Produce requests from record batches that were encoded before the clock
// started. The stock holds those batches and lends them out. A parcel is a borrowed batch on its way to a
// partition. A lane carries one request's parcels at a time, and an engine has
// max.in.flight.requests.per.connection lanes for each leader. A parcel is settled once it is acknowledged
// or given up.
//
// A slot is a partition's index in the run's [topics.Layout], which numbers the partitions of all topics.
package produce

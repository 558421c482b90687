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
// The batch engine decides as Java's producer does which records share a batch and which batches share a request,
// but it only counts records. Its intake puts those that are due into parcels. A parcel is a batch on its way to a
// partition, and waits in that partition's queue until it is settled: acknowledged or given up. An outlet sends the
// parcels of one broker. A slow load's parcels are encoded as they go. A fast one's come from the stock, a sample of
// the load's records with a shelf for each partition. A batch is then an excerpt of a shelf, which is encoded once.
//
// A slot is a partition's index in the run's [topics.Layout], which numbers the partitions of all topics.
package produce

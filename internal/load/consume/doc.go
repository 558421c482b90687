// Package consume reads topics in consumer groups, and counts what each group has read.
//
// [Join] forms the groups and opens their connections. Nothing is fetched until [Consumers.Release], so the
// first rebalance is not measured. A member is one consumer of a [Group]. It keeps a cursor in each partition
// that it owns, and commits the offset up to which it has counted. A slot is a partition's index in the run's
// [topics.Layout], which numbers the partitions of all topics.
//
// A member reads with one of two engines. Under both, franz-go keeps its group membership.
//
// The client engine polls franz-go's consumer, as an application would.
//
// The batch engine sends its own Fetch requests, with one fetcher for each broker, and walks the record
// batches in place. A response is a loan: its memory goes back to the fetcher part by part as it is counted,
// so the next fetch can already be under way. In an end-to-end run it hands each batch to the check unopened.
//
// A share group has no cursors. Its members, on the client engine, accept each record that they have counted, and the
// group keeps the set of offsets that are finished. The group gets its start before any member joins.
//
// A group may be shared with outsiders, which are members that another process started. Its roster notices them,
// and the run then reads from its share of the partitions. [Survey] tells beforehand whether a group is an
// application's. A member hears the cluster's answers to its requests, and logs each refusal, because franz-go
// retries most of them in silence.
//
// A group's account holds its counts and applies its [Limits]. Before a member counts records it asks for a
// claim, which says how many it may count and whether they belong to the warm-up or to the measurement.
// Afterwards it credits the account with what it counted. That is how several members stop at exactly the
// group's limit.
package consume

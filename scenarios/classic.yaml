# All eleven classic experiments, in about half an hour. (needs Kafka)
#
# An item of `experiments` is a block, or the name of a bundled scenario.
name: classic
settings: {cluster: kafka}
experiments:
  - network-threads
  - brokers
  - partitions
  - replication
  - acks
  - batch-size
  - record-size
  - consumers
  - consumer-partitions
  - rebalance
  - tiny-batches

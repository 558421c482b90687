# Classic 8: do more consumers read six partitions faster?
#
# The claim: there is no gain past the partition count, because the other members idle.
name: consumers
mode: consume
settings: {record-size: 200, acks: 1, replication-factor: 1, partitions: 6, warmup: 500ms, duration: 2s}
vary:
  consumers: [1, 3, 6, 12]

# Classic 9: do more partitions make three consumers faster?
#
# The claim: yes.
name: consumer-partitions
mode: consume
settings: {record-size: 200, acks: 1, replication-factor: 1, consumers: 3, warmup: 500ms, duration: 2s}
vary:
  partitions: [1, 3, 6, 12]

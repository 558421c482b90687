# Classic 2: do more partitions make producing faster?
#
# The claim: faster, then flat, and past about 255 much slower.
name: partitions
settings: {record-size: 200, acks: 1, replication-factor: 1, warmup: 500ms, duration: 2s}
vary:
  partitions: [3, 12, 64, 256, 1024]

# Classic 3: what does a second replica cost?
#
# The claim: more replicas are slower, even at acks=1, where the leader does not wait for them.
name: replication
settings: {record-size: 200, acks: 1, partitions: 3, warmup: 500ms, duration: 2s}
vary:
  replication-factor: [1, 2]

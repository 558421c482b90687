# Classic 5: what does each level of acks cost?
#
# The claim: acks=0 is fastest, and all is slowest. At acks=0 kperf counts a record
# only once the end offsets show it, so that figure is of records stored.
name: acks
settings: {record-size: 200, warmup: 500ms, duration: 2s}
vary:
  acks: [0, 1, all]
  replication-factor: [1, 3]

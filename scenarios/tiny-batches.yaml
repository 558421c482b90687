# Classic 11: what does a batch smaller than a record do?
#
# The claim: each record is sent and acknowledged alone. Look at the achieved batch size.
name: tiny-batches
settings: {engine: client, record-size: 200, acks: 1, replication-factor: 1, partitions: 3, num-records: 100}
vary:
  batch-size: [10, 16384]

# Classic 6: which batch size is fastest?
#
# The claim: throughput rises, flattens and falls. The published batches held 200 to 5,000
# records; one of 100 bytes takes about 110 in a batch, which gives these sizes.
name: batch-size
settings: {record-size: 100, acks: 1, replication-factor: 2, producers: 2, warmup: 500ms, duration: 2s}
vary:
  batch-size: [22KB, 110KB, 220KB, 330KB, 440KB, 550KB]

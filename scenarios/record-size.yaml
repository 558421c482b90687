# Classic 7: how does record size change throughput?
#
# The claim: larger records mean fewer records but more bytes a second. The published batches held
# 3,000 records of any size. These keep to the bytes of the smallest, so that one thing changes.
name: record-size
settings: {batch-size: 330KB, acks: 1, replication-factor: 2, producers: 2, warmup: 500ms, duration: 2s}
vary:
  record-size: [100, 200, 500, 1000]

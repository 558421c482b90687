# Which codec suits my records?
#
# The client engine pays for compression as an application does. The answer depends on the data,
# so give a sample of yours with --records-file or --payload-file, and try --best wire-bytes.
name: compression
settings: {engine: client, payload: json, batch-size: 64KiB, linger: 20ms, warmup: 1s, duration: 3s}
vary:
  compression: [none, gzip, snappy, lz4, zstd]

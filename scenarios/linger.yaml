# What does linger cost in latency, and save in batches?
#
# Linger matters only below saturation, so the rate is fixed. Run it with --best p99.
name: linger
mode: e2e
settings: {record-size: 200, throughput: 10k, batch-size: 256KiB, warmup: 1s, duration: 3s}
vary:
  linger: [0, 1ms, 5ms, 20ms, 100ms]

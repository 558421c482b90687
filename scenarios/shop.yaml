# Three workloads at once, for `kperf run`: orders, clicks, and a backfill that rereads the orders.
#
# The rates are small enough for the embedded cluster. Copy the file, and put in your own.
# `kperf limit shop` says how many times this load holds, and which workload breaks first.
name: shop
settings: # of the cluster and the run, and defaults for each workload
  warmup: 1s
  duration: 10s
workloads:
  - name: orders
    settings:
      throughput: 2MB/s
      record-size: 2KB
      key-distribution: random
      consumer-groups: 2
    expect: ["e2e.p99<500ms"]
  - name: clicks
    settings:
      throughput: 4MB/s
      record-size: 400
      compression: zstd
      acks: 1
  - name: backfill
    mode: consume
    settings:
      topic: orders # another workload's name means its topic
      start-after: 4s
expect: ["lost==0"] # of every workload that writes and reads

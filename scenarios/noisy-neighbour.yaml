# What a bulk load with no rate limit does to a quiet service on the same brokers, for `kperf run`.
#
# Payments run alone for 5 s, and then beside the bulk load. The report compares the two halves.
# To see what a limit would buy: kperf sweep noisy-neighbour --vary bulk.throughput=10MB/s,50MB/s,max
name: noisy-neighbour
settings:
  warmup: 1s
  duration: 10s
workloads:
  - name: payments
    settings:
      throughput: 1000
      record-size: 500
      linger: 0
  - name: bulk
    mode: produce
    settings:
      record-size: 10KB
      start-after: 5s
expect: ["lost==0"]

# Measure what the planner needs, for `kperf plan --from`.
#
# Run it on the hardware that you will buy, with records like yours:
#   kperf sweep calibrate --bootstrap-server HOST:PORT --payload-file sample.jsonl -o calibrate.json
# Add --compression none if your producers do not compress. Cloud disks and networks burst for
# many minutes, so for a figure to spend money on, add --duration 30m --runs 1.
name: calibrate
runs: 3
settings: {payload: json, compression: lz4, warmup: 2s, duration: 10s}
experiments:
  - name: one-partition-produce # also gives the compression ratio
    settings: {partitions: 1, engine: client}
  - name: one-partition-consume
    mode: consume
    settings: {partitions: 1, engine: client}
  - name: cluster # give a cluster of more than twelve brokers more partitions
    settings: {partitions: 24, engine: batch, producers: 2, duration: 30s}

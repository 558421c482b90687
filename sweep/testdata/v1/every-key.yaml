name: every-key
runs: 4
settings:
  record-size: 200
  duration: 2s
  topic-config: {retention.ms: 60000}
  command-property: [max.request.size=2MB]
expect: failed==0
experiments:
  - name: writes
    vary:
      acks: [0, 1, all]
      batch-size: [16KiB, 64KiB]
  - name: loop
    mode: e2e
    runs: 1
    expect: ["e2e.p99<1s", "lost==0"]
  - {name: reads, mode: consume}
  - {name: search, mode: limit}
  - name: members
    mode: rebalance
    settings: {broker-config.message.max.bytes: 2000000}

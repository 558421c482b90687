# LinkedIn's benchmark of 2014: 100-byte records, six partitions, three brokers.
name: linkedin
settings: {record-size: 100, partitions: 6, warmup: 1s, duration: 3s}
experiments:
  - name: one-producer # 821,557 records/s unreplicated; with three replicas 786,980 and 421,823
    vary:
      replication-factor: [1, 3]
      acks: [1, all]
  - name: three-producers # 2,024,032 records/s, from three machines
    settings: {producers: 3, acks: 1}
  - name: one-consumer # 940,521 records/s
    mode: consume
    settings: {acks: 1}
  - name: end-to-end # 2, 3 and 14 ms at p50, p99 and p99.9
    mode: e2e
    settings: {one-at-a-time: true, acks: 1}

# What an upgrade does to a steady load: each broker restarts in turn. For `kperf run`.
#
# A broker's turn comes when every replica is back in the ISR. The run fails if it ends before the last turn has,
# so raise --duration for more brokers or slower ones.
name: rolling-restart
settings:
  warmup: 2s
  duration: 2m
  topic-config.min.insync.replicas: 2
workloads:
  - name: orders
    settings:
      throughput: 2000
      record-size: 1KB
      acks: all
faults: ["10s restart each broker"]
expect: ["lost==0", "failed==0", "recovery<30s"]

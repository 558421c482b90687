# Does a steady load hold when a broker crashes, and how long until it recovers? For `kperf run`.
#
# The cluster gives a crashed broker up only when its session has expired, which takes 9 s. Writes stall until then.
# To compare a clean shutdown: kperf run broker-failure --fault '10s stop broker 1 for 20s'
# On your own cluster, name a command instead: --fault '10s run kubectl delete pod kafka-1'
name: broker-failure
settings:
  warmup: 2s
  duration: 50s
  topic-config.min.insync.replicas: 2
workloads:
  - name: orders
    settings:
      throughput: 2000
      record-size: 1KB
      acks: all
faults: ["10s kill broker 1 for 20s"]
expect: ["lost==0", "recovery<30s"]

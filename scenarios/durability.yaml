# What acks=1 loses and acks=all keeps when a leader with lagging followers dies, for `kperf run`. (needs Kafka)
#
# Brokers 2 and 3 stand still for 4 s, which is too short to drop them from the ISR. Broker 1 goes on
# acknowledging at acks=1, and is killed before they can copy that. One of them then leads without it.
# The run exits 1, as any does that loses records. Compare the two workloads' lost records.
name: durability
settings:
  cluster: kafka
  brokers: 3
  cluster-warmup: 20s
  replication-factor: 3
  topic-config.min.insync.replicas: 2
  partitions: 3
  throughput: 1000
  record-size: 500
  warmup: 2s
  duration: 25s
workloads:
  - name: acks-1
    settings: {acks: 1}
  - name: acks-all
    settings: {acks: all}
    expect: ["lost==0"]
faults:
  - 5s pause broker 2 for 4s
  - 5s pause broker 3 for 4s
  - 8s kill broker 1

# Classic 1: do more network threads make a broker faster? (needs Kafka)
#
# The claim: hardly. The published runs were throttled to 100,000 records/s and so
# mostly measured the throttle. These are not.
name: network-threads
settings: {cluster: kafka, brokers: 1, record-size: 200, acks: 1, replication-factor: 1, warmup: 500ms, duration: 2s}
vary:
  broker-config.num.network.threads: [1, 3, 6]

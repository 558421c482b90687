# A first sweep: what replication and acks cost, in under a minute.
#
# With no address this runs on the embedded cluster, which shows directions and not Kafka's figures.
# Add --bootstrap-server to ask a real cluster, and a longer --duration to trust the answer.
name: quickstart
runs: 6 # the fewest that give a 95% interval for a median
settings:
  record-size: 1000
  warmup: 250ms
  duration: 1s
vary: # every combination
  replication-factor: [1, 3]
  acks: [1, all]

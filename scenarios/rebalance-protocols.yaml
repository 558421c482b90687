# How long do records wait while a group rebalances, under each protocol?
#
# A group on twelve partitions grows to three members and shrinks again. An eager rebalance stops every
# partition. A cooperative one, and one under KIP-848, stop only those that move. Members hear of a
# change with a heartbeat, so the classic ones get the 5 s that brokers set under KIP-848.
# Add --cluster kafka to see Apache Kafka do the same.
name: rebalance-protocols
mode: rebalance
runs: 1
settings: {record-size: 200, partitions: 12, consumers: 3}
experiments:
  - name: eager
    settings:
      group-type: classic
      assignment-strategy: sticky
      command-property.heartbeat.interval.ms: 5000

  - name: cooperative
    settings:
      group-type: classic
      assignment-strategy: cooperative-sticky
      command-property.heartbeat.interval.ms: 5000

  - name: kip-848
    settings: {group-type: consumer}

# Classic 10: who owns which partition as a group grows and shrinks?
#
# The claim: a partition has one reader in a group, extra members idle, and order holds within
# a partition. A group on three partitions grows to four members, and then the oldest leave.
name: rebalance
mode: rebalance
runs: 1
settings: {record-size: 200, acks: 1, replication-factor: 1, partitions: 3, consumers: 4}
vary:
  assignment-strategy: [range, round-robin, sticky, cooperative-sticky]

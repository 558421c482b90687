# Do more slow consumers help on three partitions, in a consumer group and in a share group?
#
# Each record takes 10 ms, so one member reads 100 a second. A consumer group gives a partition to one
# member, and stops gaining at 3. A share group (KIP-932) hands out records, and goes on.
# Add --cluster kafka to see Apache Kafka do the same.
name: slow-consumers
mode: consume
runs: 4
settings:
  partitions: 3
  record-size: 200
  processing-time: 10ms
  num-records: 10000 # More than any cell reads in its time.
  duration: 2s
experiments:
  - name: consumer-group # 100, 300, 300 and 300 records/s
    settings: {group-type: classic}
    vary:
      consumers: [1, 3, 6, 12]

  - name: share-group # 100, 300, 600 and 1,200 records/s
    settings: {group-type: share}
    vary:
      consumers: [1, 3, 6, 12]

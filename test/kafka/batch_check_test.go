//go:build kafka

package kafka

import "testing"

func TestTheBatchEngineKnowsItsBatchesAsKafkaStoresThem(t *testing.T) {
	for name, test := range map[string]struct {
		flags     string
		rewritten bool
	}{
		"idempotent":   {},
		"acks=1":       {flags: "--acks 1"},
		"append time":  {flags: "--acks 1 --topic-config message.timestamp.type=LogAppendTime"},
		"recompressed": {flags: "--acks 1 --topic-config compression.type=gzip", rewritten: true},
		"both":         {flags: "--topic-config compression.type=zstd --topic-config message.timestamp.type=LogAppendTime", rewritten: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := measure(t, "e2e%s --engine batch --payload json --key-distribution zipf --compression lz4 --num-records 20000 "+
				"--partitions 3 --producers 2 --consumer-groups 2 --timeout 60s %s", on, test.flags)

			e := r.EndToEnd
			if e.Lost+e.Duplicated+e.Reordered+e.Unread > 0 || e.Latency.Count != 40000 || r.Consume.Bytes != 2*r.Produce.Bytes {
				t.Errorf("got %+v and %d bytes read, want 40,000 records of %d bytes, each read once", e, r.Consume.Bytes, 2*r.Produce.Bytes)
			}
			if got := r.Warned("batches-rewritten"); got != test.rewritten {
				t.Errorf("warned of rewritten batches: got %v, want %v", got, test.rewritten)
			}
		})
	}
}

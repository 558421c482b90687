package inspect

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafkatest"
)

func TestTopicsWithoutIDsAreSampled(t *testing.T) {
	t.Parallel()
	versions := kversion.Tip()
	versions.SetMaxKeyVersion(kmsg.Metadata.Int16(), 9)
	fake := kafkatest.NewFake(t, kfake.MaxVersions(versions))

	in := inspectAround(t, fake, func() { write(t, kafkatest.Client(t, fake.Address), kafkatest.Topic, 2, 10, 100, 0) })
	if sample := in.Topics[0].Sample; sample == nil || sample.RecordBytes != 100 {
		t.Errorf("got sample %+v and notes %q, want records of 100 bytes", sample, in.Notes)
	}
}

func TestAnOldMessageFormatIsNotTakenForBatches(t *testing.T) {
	message := kmsg.MessageV1{Magic: 1, MessageSize: 122, Value: make([]byte, 100)}

	err := new(partitionTally).addBatches(0, message.AppendTo(nil), nil)
	if !errors.Is(err, recordbatch.ErrOldFormat) {
		t.Errorf("got error %v, want %v", err, recordbatch.ErrOldFormat)
	}
}

package client

import (
	"encoding/binary"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	firstFlexibleProduce = 9

	// copiedBytes is the size up to which a body costs less to copy than to hand to the kernel as a piece of its own.
	copiedBytes = 1024

	// gatheredBytes is how much is gathered for one write where pieces cannot be scattered.
	gatheredBytes = 64 << 10
)

// ProduceBatch is a record batch, in two pieces, and the partition that it is for.
type ProduceBatch struct {
	Topic        string
	TopicID      [16]byte
	Partition    int32
	Header, Body []byte
}

// produceFrame is one Produce request as it goes on the wire. kmsg would copy the batches into it.
type produceFrame struct {
	config  *Config
	version int16
	scatter bool // The connection can write many pieces in one system call.

	correlation int32
	fields      []byte   // It holds all but the large bodies.
	inserts     []insert // These are the large bodies.
	pieces      net.Buffers
	gathered    []byte
}

// insert is a body that belongs at a position among a frame's fields.
type insert struct {
	at   int
	body []byte
}

func (f *produceFrame) build(batches []ProduceBatch) {
	const sizeBytes = 4

	f.correlation++
	f.inserts = f.inserts[:0]
	f.fields = append(f.fields[:0], make([]byte, sizeBytes)...)
	f.addPreamble()

	topics := 0
	for rest := batches; len(rest) > 0; rest = rest[sameTopic(rest):] {
		topics++
	}
	f.addLength(topics)
	for len(batches) > 0 {
		count := sameTopic(batches)
		f.addTopic(batches[:count])
		batches = batches[count:]
	}
	f.endStruct()

	size := len(f.fields) - sizeBytes
	for _, insert := range f.inserts {
		size += len(insert.body)
	}
	binary.BigEndian.PutUint32(f.fields, uint32(size))
}

// sameTopic counts the leading batches that are for one topic.
func sameTopic(batches []ProduceBatch) int {
	count := 1
	for count < len(batches) && batches[count].Topic == batches[0].Topic {
		count++
	}
	return count
}

// addPreamble adds the request's header, and the fields before its topics.
func (f *produceFrame) addPreamble() {
	f.fields = kbin.AppendInt16(f.fields, kmsg.Produce.Int16())
	f.fields = kbin.AppendInt16(f.fields, f.version)
	f.fields = kbin.AppendInt32(f.fields, f.correlation)
	f.fields = kbin.AppendString(f.fields, f.config.ID)
	f.endStruct()

	// There is no transactional id.
	if f.flexible() {
		f.fields = kbin.AppendCompactNullableString(f.fields, nil)
	} else {
		f.fields = kbin.AppendNullableString(f.fields, nil)
	}

	f.fields = kbin.AppendInt16(f.fields, acksOnTheWire[f.config.Producer.Acks])
	f.fields = kbin.AppendInt32(f.fields, int32(f.config.RequestTimeout.Milliseconds()))
}

var acksOnTheWire = map[Acks]int16{AcksNone: 0, AcksLeader: 1, AcksAll: -1}

func (f *produceFrame) addTopic(batches []ProduceBatch) {
	switch {
	case f.version > lastProduceByName:
		f.fields = kbin.AppendUuid(f.fields, batches[0].TopicID)
	case f.flexible():
		f.fields = kbin.AppendCompactString(f.fields, batches[0].Topic)
	default:
		f.fields = kbin.AppendString(f.fields, batches[0].Topic)
	}

	f.addLength(len(batches))
	for i := range batches {
		batch := &batches[i]
		f.fields = kbin.AppendInt32(f.fields, batch.Partition)
		f.addLength(len(batch.Header) + len(batch.Body))
		f.fields = append(f.fields, batch.Header...)

		if len(batch.Body) <= copiedBytes {
			f.fields = append(f.fields, batch.Body...)
		} else {
			f.inserts = append(f.inserts, insert{at: len(f.fields), body: batch.Body})
		}
		f.endStruct()
	}
	f.endStruct()
}

func (f *produceFrame) flexible() bool { return f.version >= firstFlexibleProduce }

// addLength adds the length of an array, or of bytes.
func (f *produceFrame) addLength(length int) {
	if f.flexible() {
		f.fields = kbin.AppendCompactArrayLen(f.fields, length)
	} else {
		f.fields = kbin.AppendArrayLen(f.fields, length)
	}
}

// endStruct adds an empty list of tagged fields.
func (f *produceFrame) endStruct() {
	if f.flexible() {
		f.fields = append(f.fields, 0)
	}
}

func (f *produceFrame) writeTo(w io.Writer) error {
	f.pieces = f.pieces[:0]
	from := 0
	for _, insert := range f.inserts {
		f.pieces = append(f.pieces, f.fields[from:insert.at], insert.body)
		from = insert.at
	}
	f.pieces = append(f.pieces, f.fields[from:])

	if f.scatter {
		pieces := f.pieces // Writing uses the list up.
		_, err := pieces.WriteTo(w)
		return err
	}

	// TLS would make a record and a system call of each piece.
	for i, piece := range f.pieces {
		f.gathered = append(f.gathered, piece...)
		if len(f.gathered) < gatheredBytes && i < len(f.pieces)-1 {
			continue
		}

		_, err := w.Write(f.gathered)
		f.gathered = f.gathered[:0]
		if err != nil {
			return err
		}
	}
	return nil
}

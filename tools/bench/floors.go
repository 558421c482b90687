//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

const batchSize = 16384

// floor runs one of the two programs that measure nothing: KIND ADDRESS TOPIC RECORDS SIZE.
func floor(arguments []string) error {
	records, _ := strconv.Atoi(arguments[3]) // This program wrote both numbers.
	size, _ := strconv.Atoi(arguments[4])
	send := map[string]func(address, topic string, records, size int) error{"loop": plainLoop, "copy": bareCopy}[arguments[0]]
	began := time.Now()
	if err := send(arguments[1], arguments[2], records, size); err != nil {
		return err
	}
	fmt.Printf("%d records sent, %f records/sec and no 99.9th.\n", records, float64(records)/time.Since(began).Seconds())
	return nil
}

// plainLoop is the least that a program can do with franz-go's producer.
func plainLoop(address, topic string, records, size int) error {
	cl, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(topic), kgo.RequiredAcks(kgo.LeaderAck()),
		kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(batchSize), kgo.ProducerLinger(5*time.Millisecond),
		kgo.RecordPartitioner(kgo.UniformBytesPartitioner(batchSize, true, true, nil)))
	if err != nil {
		return err
	}
	defer cl.Close()

	ctx, value := context.Background(), make([]byte, size)
	for range records {
		cl.Produce(ctx, &kgo.Record{Value: value}, nil)
	}
	return cl.Flush(ctx)
}

// bareCopy writes as many bytes as the records' requests hold to a socket, with no protocol at all.
func bareCopy(address, _ string, records, size int) error {
	conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	request := make([]byte, partitions*batchSize)
	for left := records * recordbatch.RecordBytes(0, size); left > 0 && err == nil; left -= len(request) {
		_, err = conn.Write(request[:min(left, len(request))])
	}
	return err
}

// discardOnLoopback reads and drops whatever is sent to it.
func discardOnLoopback(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	go func() {
		for buffer := make([]byte, 1<<20); err == nil; {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			for err == nil {
				_, err = io.ReadAtLeast(conn, buffer, 1)
			}
			conn.Close()
		}
	}()
	return listener, err
}

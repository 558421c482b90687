package inspect

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
)

func TestReplicasAreJudgedByTheBrokersSize(t *testing.T) {
	for _, test := range []struct {
		replicas int
		options  Options
		want     string
	}{
		{1000, Options{}, ""},
		{2500, Options{}, "note: Broker 2 holds 2,500 replicas. That is within 4,000 (the advice for 16 cores, which kperf assumes"},
		{4001, Options{}, "many-replicas: Broker 2 holds 4,001 replicas. Past 4,000 (the advice for 16 cores, which kperf assumes"},
		{2500, Options{BrokerCPUs: 8}, "many-replicas: Broker 2 holds 2,500 replicas. Past 2,000 (the advice for 8 cores),"},
		{2500, Options{BrokerCPUs: 16}, ""},
		{2500, Options{BrokerCPUs: 2, MostReplicas: 3000}, ""},
		{301, Options{MostReplicas: 300}, "many-replicas: Broker 2 holds 301 replicas. Past 300 (--broker-replicas),"},
	} {
		r := Result{Brokers: []Broker{{ID: 1, Replicas: 10}, {ID: 2, Replicas: test.replicas}}}
		r.judgeReplicas(test.options)

		got := ""
		for _, note := range r.Notes {
			got += "note: " + note
		}
		for _, w := range r.Warnings {
			got += string(w.Code) + ": " + w.Message
		}

		if !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%d replicas with %+v: got %q, want %q", test.replicas, test.options, got, test.want)
		}
	}
}

func TestAnInterruptedInspectionDescribesItsBrokers(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	var asked atomic.Bool
	fake.ControlKey(kmsg.DescribeLogDirs.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if !asked.Swap(true) {
			time.AfterFunc(100*time.Millisecond, interrupt)
		}
		return nil, nil, false
	})

	result, err := Read(ctx, kafkatest.Client(t, fake.Address), Options{Window: time.Hour})

	kafkatest.Must(t, err)
	if !result.Interrupted || len(result.Brokers) != 3 || len(result.Topics) != 1 {
		t.Errorf("got %+v, want an interrupted result with 3 brokers and 1 topic", result)
	}
	if result.Environment.Host == "" || result.Environment.Kafka == "" {
		t.Errorf("got the environment %+v, want the host and Kafka's version in it", result.Environment)
	}
}

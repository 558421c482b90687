package perf_test

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

const clickSchema = `{"type":"record","name":"Click","fields":[{"name":"page","type":"string"},{"name":"n","type":["null","int"]}]}`

// schemaBench is a cluster and a schema registry.
type schemaBench struct {
	*bench
	registry *srfake.Registry
	file     string // holds clickSchema

	mu      sync.Mutex
	changes []string // the requests that registered or deleted
}

func newSchemaBench(t *testing.T, options ...srfake.Option) *schemaBench {
	b := &schemaBench{bench: newBench(t, ""), registry: srfake.New(options...), file: kafkatest.WriteFile(t, "click.avsc", clickSchema)}
	t.Cleanup(b.registry.Close)
	b.shared = "num-records=50 schema-registry=" + b.registry.URL()

	b.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		b.mu.Lock()
		defer b.mu.Unlock()

		if r.Method == http.MethodDelete || r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/versions") {
			b.changes = append(b.changes, strings.TrimSpace(r.Method+" "+r.URL.RawQuery))
		}
		return false
	})
	return b
}

const registeredAndDeleted = "POST, DELETE, DELETE permanent=true"

func (b *schemaBench) wantChanges(want string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	wantEqual(b.t, "changes to the registry", strings.Join(b.changes, ", "), want)
}

func (b *schemaBench) wantAvro(topic, schema string, id uint32) {
	b.t.Helper()
	codec, err := goavro.NewCodec(schema)
	kafkatest.Must(b.t, err)

	for _, record := range kafkatest.ReadAll(b.t, b.Address, topic, 50) {
		_, rest, err := codec.NativeFromBinary(record.Value[5:])
		if record.Value[0] != 0 || binary.BigEndian.Uint32(record.Value[1:]) != id || err != nil || len(rest) > 0 {
			b.t.Fatalf("got %x (%v), want Avro with the id %d", record.Value, err, id)
		}
	}
}

func TestSchemaOfATemporaryTopicIsRegisteredAndDeleted(t *testing.T) {
	b := newSchemaBench(t)
	b.succeed(perf.ModeEndToEnd, "schema="+b.file)
	b.wantChanges(registeredAndDeleted)
}

func TestSchemaIsDeletedAfterAnInterruptDuringItsRegistration(t *testing.T) {
	b := newSchemaBench(t)
	ctx, interrupt := context.WithCancel(b.ctx)
	b.ctx = ctx
	b.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			interrupt()
		}
		return false
	})

	_, err := b.try(perf.ModeProduce, "schema="+b.file)
	wantEqual(t, "interrupted", errors.Is(err, context.Canceled), true)
	b.wantChanges(registeredAndDeleted)
}

func TestSchemaIsDeletedAfterARunThatFails(t *testing.T) {
	b := newSchemaBench(t)
	result := b.run(perf.ModeProduce, "topic-config.max.message.bytes=70 schema="+b.file)
	wantContains(t, "the failure", result.Failure, "not acknowledged")
	b.wantChanges(registeredAndDeleted)
}

func TestSchemaThatTheRegistryFindsInvalidIsBadInput(t *testing.T) {
	b := newSchemaBench(t)
	b.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			http.Error(w, `{"error_code":42201,"message":"Invalid schema: page"}`, http.StatusUnprocessableEntity)
		}
		return r.Method == http.MethodPost
	})

	_, err := b.try(perf.ModeProduce, "schema="+b.file)
	wantErrorWith(t, "the run", err, "click.avsc: cannot register")
	wantErrorWith(t, "the run", err, "Invalid schema: page")
	wantEqual(t, "bad input", errors.Is(err, perf.ErrBadInput), true)
	b.wantChanges("POST")
}

func TestSchemaOfAKeptTopicIsKept(t *testing.T) {
	b := newSchemaBench(t)
	b.registry.SeedSchema("other", 1, 41, sr.Schema{Schema: `"int"`})
	topic := b.succeed(perf.ModeProduce, "keep-topic=true schema="+b.file).Topics[0]

	registered, _ := b.registry.GetSchema(topic+"-value", 1)
	b.wantAvro(topic, registered.Schema.Schema, uint32(registered.ID))
	b.wantChanges("POST")
}

func TestASubjectThatExistsIsNeverChanged(t *testing.T) {
	b := newSchemaBench(t)
	b.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, "[1]")
		}
		return r.Method == http.MethodGet
	})

	_, err := b.try(perf.ModeProduce, "schema="+b.file)
	wantErrorWith(t, "the run", err, "exists already")
	b.wantChanges("")
}

func TestSchemaOfANamedTopicIsOnlyLookedUp(t *testing.T) {
	b := newSchemaBench(t)
	_, err := b.try(perf.ModeProduce, "topic=clicks schema="+b.file)
	wantErrorWith(t, "with no subject", err, `not registered under subject "clicks-value"`)
	wantEqual(t, "bad input", errors.Is(err, perf.ErrBadInput), true)
	wantEqual(t, "partitions created", len(b.PartitionInfos("clicks")), 0)

	b.registry.SeedSchema("clicks-value", 1, 7, sr.Schema{Schema: clickSchema})
	b.registry.SeedSchema("clicks-value", 2, 8, sr.Schema{Schema: `"int"`})
	b.succeed(perf.ModeProduce, "topic=clicks schema="+b.file)
	b.wantAvro("clicks", clickSchema, 7)
	b.wantChanges("")
}

func TestSubjectGivesItsLatestSchemaWithItsReferences(t *testing.T) {
	const visit = `{"type":"record","name":"Visit","fields":[{"name":"clicks","type":{"type":"array","items":%s}}]}`

	b := newSchemaBench(t)
	b.registry.SeedSchema("click", 1, 7, sr.Schema{Schema: clickSchema})
	b.registry.SeedSchema("visit", 1, 8, sr.Schema{Schema: `"int"`})
	b.registry.SeedSchema("visit", 2, 9, sr.Schema{
		Schema:     fmt.Sprintf(visit, `"Click"`),
		References: []sr.SchemaReference{{Name: "Click", Subject: "click", Version: 1}},
	})

	for _, engine := range []string{"client", "batch"} {
		result := b.succeed(perf.ModeProduce, "subject=visit topic="+engine+" engine="+engine)
		wantNoWarning(t, result, warning.PayloadShape)
		b.wantAvro(engine, fmt.Sprintf(visit, clickSchema), 9)
	}
	b.succeed(perf.ModeProduce, "subject=visit")
	b.wantChanges("")
}

func TestAConsumerReadsTheAvroAndHeadersOfTheBatchEnginesEndToEnd(t *testing.T) {
	b := newSchemaBench(t)
	b.registry.SeedSchema("click", 1, 7, sr.Schema{Schema: clickSchema})

	for topic, load := range map[string]string{"plain": "", "real": "compression=lz4 key-distribution=zipf throughput=1000"} {
		result := b.succeed(perf.ModeEndToEnd, "engine=batch subject=click header=source=checkout topic="+topic+" "+load)
		wantEqual(t, "records consumed", result.Consume.Records, 50)
		b.wantAvro(topic, clickSchema, 7)

		for _, record := range kafkatest.ReadAll(t, b.Address, topic, 50) {
			wantEqual(t, topic+": headers", fmt.Sprintf("%s", record.Headers), "[{source checkout}]")
		}
	}
}

func TestOnlyWorkerZeroRegistersAndDeletes(t *testing.T) {
	b := newSchemaBench(t)

	var workers sync.WaitGroup
	for worker := range 2 {
		workers.Go(func() {
			own := &bench{Fake: b.Fake, t: t, ctx: b.ctx, shared: b.shared}
			result, err := own.try(perf.ModeProduce, fmt.Sprintf("workers=2 run-id=avro worker=%d schema=%s", worker, b.file))
			if err != nil || result.Failure != "" {
				t.Errorf("worker %d: got %v and %+v, want a run that succeeds", worker, err, result)
			}
		})
	}
	workers.Wait()
	b.wantChanges(registeredAndDeleted)
}

func TestSchemaWithNoRegistryOrTheWrongSizeSaysSo(t *testing.T) {
	b := newSchemaBench(t)
	b.shared = "num-records=50"

	result := b.succeed(perf.ModeProduce, "topic=numbers schema="+kafkatest.WriteFile(t, "n.avsc", `"double"`))
	wantContains(t, "warnings", fmt.Sprint(result.Warnings), "schema id 0")
	wantContains(t, "warnings", fmt.Sprint(result.Warnings), "have 13 bytes on average")
	b.wantAvro("numbers", `"double"`, 0)
}

func TestRegistryLoginsWorkAndStaySecret(t *testing.T) {
	const password = "hun/ter,2@xyzzy"

	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+password))
	for name, test := range map[string]struct{ header, properties string }{
		"url":      {basic, "schema.registry.url=https://me:" + password + "@HOST"},
		"escaped":  {basic, "schema.registry.url=https://me:hun%2Fter%2C2%40xyzzy@HOST"},
		"info":     {basic, "basic.auth.credentials.source=USER_INFO\nbasic.auth.user.info=me:" + password},
		"prefixed": {basic, "schema.registry.basic.auth.user.info=me:" + password},
		"bearer":   {"Bearer xyzzy", "bearer.auth.credentials.source=STATIC_TOKEN\nbearer.auth.token=xyzzy"},
		"inherit": {basic, "basic.auth.credentials.source=SASL_INHERIT\nsecurity.protocol=PLAINTEXT\n" +
			"sasl.jaas.config=PlainLoginModule required username='me' password='" + password + "';"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newSchemaBench(t, srfake.WithAuth(test.header))
			b.registry.SeedSchema("click", 1, 7, sr.Schema{Schema: clickSchema})
			server := httptest.NewTLSServer(b.registry.Handler())
			defer server.Close()

			authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
			properties := "schema.registry.url=https://HOST\n" + test.properties +
				"\nschema.registry.ssl.truststore.location=" + kafkatest.WriteFile(t, "ca.pem", string(authority))
			properties = strings.ReplaceAll(properties, "HOST", server.Listener.Addr().String())

			b.shared = "num-records=1 subject=click command-config=" + kafkatest.WriteFile(t, "client.properties", properties)
			saved, err := json.Marshal(b.succeed(perf.ModeProduce, ""))
			kafkatest.Must(t, err)
			wantEqual(t, "the secret is in the result", strings.Contains(string(saved), "xyzzy"), false)
		})
	}
}

func TestRegistryTroubleIsNamed(t *testing.T) {
	t.Parallel()

	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}

	for _, test := range []struct {
		registry http.HandlerFunc
		want     string
		badInput bool
	}{
		{answer(404, `{"error_code":40401}`), `has no subject "click"`, true},
		{answer(200, `{"id":1,"schemaType":"PROTOBUF","schema":"syntax"}`), "has a PROTOBUF schema", true},
		{answer(200, `{"id":1,"schemaType":"JSON","schema":"{}"}`), "has a JSON schema", true},
		{answer(200, `{"id":1,"schema":"{\"type\":\"nonsense\"}"}`), "subject click: ", true},
		{answer(401, ""), "wants another login", false},
		{answer(403, ""), "does not let this login", false},
		{answer(404, "<html>"), "check its address", false},
		{answer(200, "<html>"), "not a registry's", false},
		{answer(200, "{}"), "is it a schema registry?", false},
		{answer(500, `{"error_code":50001,"message":"no store for xyzzy"}`), "no store for [hidden]", false},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "cannot be reached", false},
	} {
		server := httptest.NewServer(test.registry)
		address := strings.Replace(server.URL, "://", "://me:xyzzy@", 1)
		err := perf.Workload{Mode: perf.ModeProduce, Settings: perf.Settings{"subject": "click", "schema-registry": address}}.Check()
		server.Close()

		wantErrorWith(t, "the check", err, test.want)
		wantEqual(t, test.want+": bad input", errors.Is(err, perf.ErrBadInput), test.badInput)
		wantEqual(t, test.want+": the secret is shown", strings.Contains(fmt.Sprint(err), "xyzzy"), false)
	}
}

package settings

import (
	"cmp"
	"fmt"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// supplies is what the workloads of a run can share, to save memory.
type supplies struct {
	payloads    payload.Store
	compressors client.Compressors
	schemas     map[string]loadedSchema
}

func newSupplies() supplies {
	return supplies{payload.Store{}, client.Compressors{}, map[string]loadedSchema{}}
}

// Load reads and checks the files that the settings name, and makes the payloads. Its only connection is to a schema
// registry, for a subject's schema.
func (c *Config) Load() error { return c.load(newSupplies()) }

func (c *Config) load(shared supplies) error {
	var problems problem.List
	problems.Merge("", c.loadSecurity())
	if !c.Remote() && c.Cluster.Kind == cluster.Kafka {
		_, err := kafka.Java(c.Cluster.KafkaHome)
		problems.Merge(c.Where("kafka-home"), err)
	}

	window := 0
	if c.Client.Producer.Codec != client.Uncompressed {
		window = c.Client.Producer.BatchSize
		shared.compressors.Share(&c.Client.Producer)
	}

	// A registry that does not answer is no mistake of the user's.
	err := c.loadSchema(shared)
	if err != nil && len(problems) == 0 {
		return err
	}
	if err != nil {
		problems.Merge(c.Where(c.schemaSetting()), err)
		return problems
	}

	c.Pool, err = shared.payloads.NewPool(c.Payload, window)
	problems.Merge(c.Where(c.PayloadSetting()), err)
	if c.Pool != nil && c.Payload.FromFile() {
		c.checkRecordFits(c.Where(c.PayloadSetting()), c.Pool.Largest, &problems)
	}
	if c.Pool != nil && c.Avro.Wanted() && c.produces() {
		c.checkRecordFits(c.Where(c.schemaSetting()), c.Pool.Largest, &problems)
	}
	if c.Pool != nil && c.Pool.Doubt != "" {
		c.note(warning.PayloadShape, "%s", c.Pool.Doubt)
	}
	return problems.Err()
}

// Warnings returns what a result would have said of the settings and their properties files, however many mistakes
// they have. With no workloads, the shared draft runs alone.
func Warnings(shared Draft, workloads []Draft) (warnings []warning.Warning) {
	outlines, _ := Outlines(shared, workloads) // The caller has reported the mistakes, here and below.
	for _, outline := range outlines {
		config, _ := resolveIn(outline.Mode, outline.given, outline.Place)
		config = cmp.Or(config, outline.Config)

		_ = config.loadCredentials()
		warnings = append(warnings, config.Notes...)
	}
	return warnings
}

// Files returns text that is equal for two configurations if Load's checks are.
func (c *Config) Files() string {
	return fmt.Sprint(c.security, c.unprovided, c.Payload.File, c.Payload.Delimiter, c.Payload.RecordsFile,
		c.schemaSource(), c.Cluster.Kind, c.Cluster.KafkaHome)
}

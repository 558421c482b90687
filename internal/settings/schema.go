package settings

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/registry"
	"github.com/kperf/kperf/internal/load/avro"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// The names of the settings that give a schema.
const (
	Schema  = "schema"
	Subject = "subject"
)

// Avro is where the schema of a workload's values comes from.
type Avro struct {
	File, Subject string

	// Load sets these. A schema that came from a file has no id yet.
	Registry *registry.Client // nil if there is none
	Schema   registry.Schema
}

// Wanted reports whether the values are Avro.
func (a *Avro) Wanted() bool { return a.File != "" || a.Subject != "" }

// schemaSetting names the setting that gives the schema.
func (c *Config) schemaSetting() string {
	if c.Avro.File != "" {
		return Schema
	}
	return Subject
}

// otherValues are the settings that give values in another way than a schema does. A records file has its own rule.
var otherValues = []string{"payload", "payload-file"}

// chooseValues decides between a schema and the other sources of values.
func (c *Config) chooseValues() {
	for _, other := range otherValues {
		if c.Avro.Wanted() && c.Has(other) && c.given[other].replaces(c.given[c.schemaSetting()]) {
			c.Avro = Avro{}
			c.omit(Schema, Subject)
		}
	}
	if !c.Avro.Wanted() {
		return
	}

	c.Payload.Kind, c.Payload.File = "", ""
	c.omit(otherValues...)
	if !c.Has("record-size") {
		c.Payload.MinSize, c.Payload.MaxSize = 0, 0
		c.omit("record-size")
	}
}

func (c *Config) deriveAvro() {
	c.chooseValues()

	switch {
	case !c.Avro.Wanted():
		c.omitRegistry("it is for --schema and --subject")
	case !c.hasRegistry():
		c.omitRegistry("there is no schema.registry.url")
	}
}

func (c *Config) checkAvro(problems *problem.List) {
	address := c.given[SchemaRegistry]
	if address.Where == Flag(SchemaRegistry) && !c.hasRegistry() {
		problems.Add(address.Where, "%v", errEmpty)
	}

	if !c.Avro.Wanted() {
		if address.Where == Flag(SchemaRegistry) && !address.inherited && !c.registryIsOfPods() {
			problems.Add(address.Where, "needs --schema FILE or --subject NAME, to say which schema the values have")
		}
		return
	}

	name := c.schemaSetting()
	for _, other := range otherValues {
		if c.Has(other) && !c.given[name].replaces(c.given[other]) {
			problems.Add(c.Where(name), "%s and %s (%s) both say what the values are; give one or the other", name, other, c.Where(other))
		}
	}

	switch {
	case c.hasRegistry():
	case c.Avro.Subject != "":
		problems.Add(c.Where(Subject), "needs --schema-registry, or schema.registry.url in --command-config")
	case c.produces():
		c.note(warning.PayloadShape, "There is no schema registry, so the Avro values name the schema id 0, which no registry "+
			"gives out. They load the brokers as real ones do, but a deserializer will refuse them. Give --schema-registry.")
	}
}

func subject(c *Config, text string) (string, error) {
	c.Avro.Subject = text

	switch {
	case text == "":
		return "", errEmpty
	case strings.Trim(text, ".") == "" || len(text) > 1000:
		return "", errors.New("is not the name of a subject")
	}
	return text, nil
}

// loadedSchema is a schema, or why it cannot be had. The workloads of a mix share it.
type loadedSchema struct {
	parsed     *avro.Schema
	registered registry.Schema
	err        error
}

// schemaSource returns text that is equal for two workloads if their schemas are.
func (c *Config) schemaSource() string {
	return fmt.Sprintf("%q %q %q", c.Avro.File, c.Avro.Subject, c.registry)
}

// loadSchema reads the file or else the subject, since the sizes of the records depend on it.
func (c *Config) loadSchema(shared supplies) (err error) {
	if !c.Avro.Wanted() {
		return nil
	}

	c.Avro.Registry, err = c.LoadRegistry()
	if err != nil {
		return err
	}

	loaded, known := shared.schemas[c.schemaSource()]
	if !known {
		loaded = c.readSchema()
		shared.schemas[c.schemaSource()] = loaded
	}

	c.Payload.Schema = loaded.parsed
	c.Avro.Schema = loaded.registered
	return loaded.err
}

func (c *Config) readSchema() loadedSchema {
	const patience = 30 * time.Second // for a subject and all that it refers to

	if c.Avro.File != "" {
		parsed, err := avro.ReadFile(c.Avro.File)
		if err != nil {
			var problems problem.List
			problems.Merge(c.Where(Schema), err)
			return loadedSchema{err: problems}
		}
		return loadedSchema{parsed: parsed, registered: registry.Schema{Text: parsed.Text}}
	}

	if c.registryIsOfPods() {
		standIn, err := avro.Parse("subject "+c.Avro.Subject, `"bytes"`) // It takes any record-size.
		return loadedSchema{parsed: standIn, err: err}
	}

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()

	latest, err := c.Avro.Registry.Latest(ctx, c.Avro.Subject)
	if _, unusable := errors.AsType[registry.UnusableError](err); unusable {
		err = problem.New(c.Where(Subject), "%v", err)
	}
	if err != nil {
		return loadedSchema{err: err}
	}

	parsed, err := avro.ParseRegistered("subject "+c.Avro.Subject, latest.Text, latest.Imports)
	return loadedSchema{parsed, latest, err}
}

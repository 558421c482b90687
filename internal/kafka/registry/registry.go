// Package registry reads and registers Avro schemas in a schema registry. Its errors repeat no secret.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/kperf/kperf/internal/kafka/security"
)

const (
	// timeout bounds a request to one address.
	timeout = 5 * time.Second
	// mostImports bounds the schemas that one refers to, directly or not.
	mostImports = 200
)

// SubjectOf returns the subject of a topic's values, under Java's default strategy.
func SubjectOf(topic string) string { return topic + "-value" }

// Client talks to one registry.
type Client struct {
	api    *sr.Client
	access *security.Registry
}

// New makes no connection.
func New(access *security.Registry) (*Client, error) {
	// A redirect would turn a registration or a deletion into a GET that seems to succeed.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	web := &http.Client{Transport: access, Timeout: timeout, CheckRedirect: stay}

	api, err := sr.NewClient(sr.URLs(access.URLs...), sr.HTTPClient(web), sr.UserAgent("kperf"))
	return &Client{api, access}, err
}

// Schema is an Avro schema as a registry has it, or is to have it.
type Schema struct {
	Text    string
	ID      int      // 0 unless it came from the registry
	Imports []string // the schemas that it refers to, each after its own

	references []sr.SchemaReference
}

func (s Schema) request() sr.Schema { return sr.Schema{Schema: s.Text, References: s.references} }

// Latest returns the newest version of a subject.
func (c *Client) Latest(ctx context.Context, subject string) (Schema, error) {
	found, err := c.version(ctx, subject, -1)
	if err != nil {
		return Schema{}, err
	}

	schema := Schema{Text: found.Schema.Schema, ID: found.ID, references: found.References}
	err = c.addImports(ctx, &schema, found.References, map[subjectVersion]bool{})
	return schema, err
}

type subjectVersion struct {
	subject string
	version int
}

func (c *Client) addImports(ctx context.Context, schema *Schema, references []sr.SchemaReference, seen map[subjectVersion]bool) error {
	for _, reference := range references {
		key := subjectVersion{reference.Subject, reference.Version}
		if seen[key] {
			continue
		}

		seen[key] = true
		if len(seen) > mostImports {
			return unusable("the schema refers to more than %d others", mostImports)
		}

		// A schema may refer to a version that was deleted softly.
		found, err := c.version(sr.WithParams(ctx, sr.ShowDeleted), key.subject, key.version)
		if err != nil {
			return err
		}
		if err := c.addImports(ctx, schema, found.References, seen); err != nil {
			return err
		}
		schema.Imports = append(schema.Imports, found.Schema.Schema)
	}
	return nil
}

func (c *Client) version(ctx context.Context, subject string, version int) (sr.SubjectSchema, error) {
	found, err := c.api.SchemaByVersion(ctx, subject, version)

	switch {
	case isAbsent(err):
		return found, unusable("the schema registry has no subject %q", subject)
	case err != nil:
		return found, c.explain("read", subject, err)
	case found.Type != sr.TypeAvro:
		return found, unusable("subject %q has a %v schema, and kperf makes only Avro; replay real records with --records-file",
			subject, found.Type)
	}
	return found, c.checkID(found.ID)
}

// Find returns the id that a schema has under a subject, or 0 if it is not one of the subject's versions.
func (c *Client) Find(ctx context.Context, subject string, schema Schema) (int, error) {
	found, err := c.api.LookupSchema(ctx, subject, schema.request())
	if isAbsent(err) {
		found, err = c.api.LookupSchema(sr.WithParams(ctx, sr.Normalize), subject, schema.request())
	}

	switch {
	case isAbsent(err):
		return 0, nil
	case err != nil:
		return 0, c.explain("read", subject, err)
	}
	return found.ID, c.checkID(found.ID)
}

// Exists reports whether there is a subject, even one that was deleted softly.
func (c *Client) Exists(ctx context.Context, subject string) (bool, error) {
	_, err := c.api.SubjectVersions(sr.WithParams(ctx, sr.ShowDeleted), subject)
	if err != nil && !isAbsent(err) {
		return false, c.explain("read", subject, err)
	}
	return err == nil, nil
}

// Register adds a schema to a subject, and returns its id.
func (c *Client) Register(ctx context.Context, subject string, schema Schema) (int, error) {
	const chosenByRegistry = -1

	id, err := c.api.RegisterSchema(ctx, subject, schema.request(), chosenByRegistry, chosenByRegistry)
	if err != nil {
		return 0, c.explain("register", subject, err)
	}
	return id, c.checkID(id)
}

// Delete removes a subject for good, if it is there. The registry wants a soft deletion first.
func (c *Client) Delete(ctx context.Context, subject string) error {
	for _, how := range []sr.DeleteHow{sr.SoftDelete, sr.HardDelete} {
		_, err := c.api.DeleteSubject(ctx, subject, how)
		if err != nil && !isAbsent(err) {
			return c.explain("delete", subject, err)
		}
	}
	return nil
}

func (c *Client) checkID(id int) error {
	if id <= 0 {
		return fmt.Errorf("%s answered with no schema id; is it a schema registry?", c.name())
	}
	return nil
}

// isAbsent tells the registry's own answers of that kind from the 404 of another server.
func isAbsent(err error) bool {
	answer, answered := errors.AsType[*sr.ResponseError](err)
	if !answered {
		return false
	}

	switch answer.SchemaError() {
	case sr.ErrSubjectNotFound, sr.ErrVersionNotFound, sr.ErrSchemaNotFound, sr.ErrSubjectSoftDeleted:
		return true
	}
	return false
}

package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/security"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// supplies is what the workloads of a run can share, to save memory.
type supplies struct {
	payloads    payload.Store
	compressors client.Compressors
}

func newSupplies() supplies { return supplies{payload.Store{}, client.Compressors{}} }

// Load reads and checks the files that the settings name, and makes the payloads.
func (c *Config) Load() error { return c.load(newSupplies()) }

func (c *Config) load(shared supplies) error {
	var problems problem.List
	problems.Merge("", c.loadCredentials())
	if !c.Remote() && c.Cluster.Kind == cluster.Kafka {
		_, err := kafka.Java(c.Cluster.KafkaHome)
		problems.Merge(c.Where("kafka-home"), err)
	}

	window := 0
	if c.Client.Producer.Codec != client.Uncompressed {
		window = c.Client.Producer.BatchSize
		shared.compressors.Share(&c.Client.Producer)
	}

	var err error
	c.Pool, err = shared.payloads.NewPool(c.Payload, window)
	problems.Merge(c.Where("payload-file"), err)
	if c.Pool != nil && c.Payload.File != "" {
		c.checkRecordFits(c.Where("payload-file"), c.Pool.Largest, &problems)
	}
	return problems.Err()
}

// Files returns text that is equal for two configurations if Load's checks are.
func (c *Config) Files() string {
	return fmt.Sprint(c.security, c.Payload.File, c.Payload.Delimiter, c.Cluster.Kind, c.Cluster.KafkaHome)
}

func (c *Config) loadCredentials() (err error) {
	c.Client.Credentials, err = security.Load(c.security)
	if mistake, ok := errors.AsType[*security.Error](err); ok {
		where := c.Where(CommandProperty + "." + mistake.Property)
		if file := c.given["command-config"]; !c.Has(CommandProperty+"."+mistake.Property) && file.Text != "" {
			where = file.Text
		}
		return problem.New(where, "%v", mistake)
	}

	for _, option := range c.Client.Credentials.Unused {
		c.note(warning.PropertyIgnored, "The JAAS option %s is ignored: kperf has no use for it.", option)
	}

	protocol, _ := c.security.Protocol()
	for _, name := range slices.Sorted(maps.Keys(c.security)) {
		layer, _, _ := strings.Cut(name, ".")
		if layer != "security" && !strings.Contains(protocol, strings.ToUpper(layer)) {
			c.note(warning.PropertyIgnored, "%s has no effect, because security.protocol is %s.", name, protocol)
		} else if class := c.security[name]; strings.HasSuffix(name, "handler.class") && !standardHandler.MatchString(class) {
			c.note(warning.PropertyIgnored, "%s is ignored: kperf cannot run %s, and logs in the standard way.", name, class)
		}
	}
	return err
}

var standardHandler = regexp.MustCompile(`^(org\.apache\.kafka\.|software\.amazon\.msk\.|io\.strimzi\.|$)`)

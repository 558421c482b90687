package topics

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// Config is a topic's settings, with the brokers' defaults filled in.
type Config struct {
	Values map[string]string
	Err    error // why they could not be read
}

var errLeftOut = errors.New("the broker's answer left it out")

// Configs returns the settings of every named topic.
func Configs(ctx context.Context, cl *kgo.Client, names []string) map[string]Config {
	configs := map[string]Config{}
	if len(names) == 0 {
		return configs
	}

	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		resource := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}
		request.Resources = append(request.Resources, resource)
		configs[name] = Config{Err: errLeftOut}
	}

	response, err := request.RequestWith(ctx, cl)
	if err != nil {
		for _, name := range names {
			configs[name] = Config{Err: err}
		}
		return configs
	}

	for _, topic := range response.Resources {
		config := Config{
			Values: map[string]string{},
			Err:    refusal.Of(kmsg.DescribeConfigs, topic.ErrorCode, topic.ErrorMessage),
		}
		for _, entry := range topic.Configs {
			if entry.Value != nil {
				config.Values[entry.Name] = *entry.Value
			}
		}
		configs[topic.ResourceName] = config
	}
	return configs
}

// MaxMessageBytes returns the size of the largest batch that the topic takes, or 0 if that is not known.
func (c Config) MaxMessageBytes() int {
	limit, _ := strconv.Atoi(c.Values["max.message.bytes"]) // What is no number is 0.
	return limit
}

// Cleanup is a topic's cleanup.policy.
type Cleanup struct{ Compacts, Deletes bool }

// OnlyCompacts reports whether retention never deletes from the topic.
func (c Cleanup) OnlyCompacts() bool { return c.Compacts && !c.Deletes }

// Cleanup returns the topic's policy, and whether the settings hold one.
func (c Config) Cleanup() (Cleanup, bool) {
	policy, known := c.Values["cleanup.policy"]
	policy = strings.ToLower(policy)
	return Cleanup{Compacts: strings.Contains(policy, "compact"), Deletes: strings.Contains(policy, "delete")}, known
}

// Cleanups returns the policy of each topic whose settings the account may read.
func Cleanups(ctx context.Context, cl *kgo.Client, names []string) map[string]Cleanup {
	cleanups := map[string]Cleanup{}
	for name, config := range Configs(ctx, cl, names) {
		if cleanup, known := config.Cleanup(); known {
			cleanups[name] = cleanup
		}
	}
	return cleanups
}

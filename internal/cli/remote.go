package cli

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
)

var connectionFlags = []string{"bootstrap-server", "command-config", settings.CommandProperty}

// resolveClient says the warnings about the settings at once, because these commands have no result that holds them.
func (a *app) resolveClient(given settings.Given, problems problem.List) (*settings.Config, error) {
	config, err := settings.ResolveClient(given)
	problems.Merge("", err)

	for _, note := range config.Notes {
		a.warn(note.Message)
	}
	return config, problems.Err()
}

func connectWith(ctx context.Context, config *settings.Config) (*kgo.Client, error) {
	if _, err := config.Client.Connect(ctx); err != nil {
		return nil, err
	}
	return config.Client.New(kgo.RetryTimeout(10 * time.Second))
}

package omb

import (
	"errors"
	"maps"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/settings"
)

const maxInFlight = settings.CommandProperty + ".max.in.flight.requests.per.connection"

// fit has kperf's own rules judge the settings, and chooses the engine and the cluster that can honour them.
func (s *scenario) fit() {
	config, err := s.resolve(settings.ClientEngine)
	if err != nil {
		s.problems.Merge(s.source, err)
		return
	}

	config = s.chooseEngine(config)
	s.chooseCluster(config)
	for _, note := range config.Notes {
		s.remark("%s", note.Message)
	}
}

// resolve reads the settings as for a real cluster, which takes any topic setting. How many brokers it has is not known.
func (s *scenario) resolve(engine settings.Engine) (*settings.Config, error) {
	given := maps.Clone(s.checked)
	given["engine"] = settings.Value{Text: string(engine), Where: s.source}
	given["cluster"] = settings.Value{Text: string(cluster.Kafka), Where: s.source}

	// A search that has consumers runs each step as a paced e2e, whose rules for the batch engine are stricter.
	mode := s.mode
	if engine == settings.BatchEngine && s.reads && mode == settings.Limit {
		mode = settings.EndToEnd
		given["throughput"] = settings.Value{Text: "1000", Where: s.source}
		delete(given, "max-time")
	}

	config, err := settings.Resolve(mode, given)
	if _, tooFewBrokers := errors.AsType[settings.ImpossibleError](err); tooFewBrokers {
		return config, nil
	}
	return config, err
}

// chooseEngine takes the client engine, unless only the batch engine can keep to the driver's requests in flight.
func (s *scenario) chooseEngine(ofClient *settings.Config) *settings.Config {
	ofBatch, err := s.resolve(settings.BatchEngine)
	if err == nil && ofBatch.Effective[maxInFlight] != ofClient.Effective[maxInFlight] {
		s.settings.Add("engine", string(settings.BatchEngine), "only this one can limit an idempotent producer's requests in flight")
		s.remark("The batch engine sends the batches that Java's producer would, without its work for each record, " +
			"so the latency lacks that of compression.")
		return ofBatch
	}

	s.settings.Add("engine", string(settings.ClientEngine), "a real client that handles each record, as OMB's does")
	if s.reads {
		s.remark("To check and time delivery, kperf adds a small header to each record.")
	}
	return ofClient
}

// chooseCluster describes the cluster for kperf to start. The flag --bootstrap-server replaces these settings.
func (s *scenario) chooseCluster(config *settings.Config) {
	if config.CheckEmbedded() != nil {
		s.settings.Add("cluster", string(cluster.Kafka), "the embedded one does not honour these topic settings")
	}
	if config.Replication > config.Cluster.Brokers {
		s.setCount("brokers", field[int64]{value: int64(config.Replication)}, "one for each replica")
	}
}

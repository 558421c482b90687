package settings

// PerTopic is the setting that gives each topic producers and consumer groups of its own.
const PerTopic = "per-topic"

// AllProducers counts the producers of all topics.
func (c *Config) AllProducers() int { return c.Producers * c.scopes() }

// AllGroups counts the consumer groups of all topics.
func (c *Config) AllGroups() int { return c.Groups * c.scopes() }

// scopes returns how many sets of topics have clients of their own.
func (c *Config) scopes() int {
	if c.PerTopic {
		return c.Topics
	}
	return 1
}

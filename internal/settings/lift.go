package settings

// BatchWouldLift reports whether a saved run used the client engine for a load that the batch engine takes too,
// on a fraction of the CPU.
func BatchWouldLift(mode Mode, texts map[string]string) bool {
	c := Saved(texts)
	c.Mode = mode

	if c.Engine != ClientEngine || c.needsClient() != "" {
		return false
	}
	return mode == Consume || !c.Client.Producer.RackAware
}

// LiftAdvice puts the batch engine before another remedy for a generator's limit, if it would lift that limit.
func LiftAdvice(remedy string, batchWouldLift bool) string {
	if !batchWouldLift {
		return remedy
	}
	return "Try --engine batch, which takes this load on a fraction of the CPU. " + remedy
}

package verify

// SkipTo moves the start of a checker that has read nothing yet.
func (c *Checker) SkipTo(offsets []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	copy(c.positions, offsets)
}

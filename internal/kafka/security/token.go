package security

import (
	"context"
	"sync"
	"time"
)

// token is an OAuth access token.
type token struct {
	text string
	life time.Duration // A life of zero or less is unknown or over, and such a token is not kept.
}

// tokenSource gets a new token.
type tokenSource func(context.Context) (token, error)

// tokenCache shares one token among all connections.
type tokenCache struct {
	fetch       tokenSource
	longestLife time.Duration // Zero or less is no limit.
	now         func() time.Time

	mu        sync.Mutex
	current   string
	refreshAt time.Time
	expiresAt time.Time
}

// get fetches anew after half of a token's life, so a broker's call to re-authenticate gets a fresh one.
// If that fails, the old token serves while it lasts, so that a run outlives a token server's restart.
func (c *tokenCache) get(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.now().Before(c.refreshAt) {
		return c.current, nil
	}

	fresh, err := c.fetch(ctx)
	now := c.now()
	if err != nil && !now.Before(c.expiresAt) {
		return "", err
	}

	if err == nil {
		if c.longestLife > 0 {
			fresh.life = min(fresh.life, c.longestLife)
		}
		c.current = fresh.text
		c.expiresAt = now.Add(fresh.life)
	}

	c.refreshAt = now.Add(c.expiresAt.Sub(now) / 2)
	return c.current, nil
}

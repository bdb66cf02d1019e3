package model

import (
	"context"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"
)

// longestLead bounds the wait for a first call, in case that is the one that hangs.
const longestLead = 15 * time.Second

// prefix is what is known of the requests that share a System and a schema.
type prefix struct {
	led      atomic.Bool
	warm     chan struct{} // closed once the first attempt has ended
	answered atomic.Bool
	lost     atomic.Int32 // requests that ended as Unreachable
}

var hashSeed = maphash.MakeSeed()

func (c *Client) prefixOf(req Request) *prefix {
	hash := maphash.String(hashSeed, req.System) + maphash.Bytes(hashSeed, req.Schema)
	p, ok := c.prefixes.Load(hash)
	if !ok {
		p, _ = c.prefixes.LoadOrStore(hash, &prefix{warm: make(chan struct{})})
	}
	return p.(*prefix)
}

// lead sends the first call with a long System ahead of the others. A provider's cache
// has a prefix only once a reply has begun, so a fan-out from cold would pay to write it
// on every call. The result is to be called after each attempt.
func (c *Client) lead(ctx context.Context, req Request) (attempted func()) {
	if c.traits.CachePrefix == 0 || Tokens(req.System) < c.traits.CachePrefix {
		return func() {}
	}
	p := c.prefixOf(req)
	if p.led.CompareAndSwap(false, true) {
		return sync.OnceFunc(func() { close(p.warm) })
	}
	select {
	case <-p.warm:
	case <-time.After(longestLead):
	case <-ctx.Done():
	}
	return func() {}
}

package intake

import (
	"context"
	"time"

	"postern/internal/db"
)

// ProxyAdvice says what a proxy that is unlisted or names no client does, and the fix.
const ProxyAdvice = "Posts arrive through a proxy that is not listed or sends no X-Forwarded-For, so all its visitors share one quota. " +
	"Set --trusted-proxy to the proxy's address (127.0.0.1/32 if it runs on this machine), have the proxy send that header, and restart."

const unlistedProxy = "unlisted_proxy"

// UnlistedProxy reports whether such a post has arrived since a server last started.
func UnlistedProxy(ctx context.Context, q db.Querier) (bool, error) {
	var seen bool
	err := q.Get(ctx, &seen, `SELECT EXISTS (SELECT 1 FROM notices WHERE name = $1)`, unlistedProxy)
	return seen, err
}

// noteProxy tells the log and the store, at most once an hour.
func (g *Gate) noteProxy(ctx context.Context) {
	now, last := g.Now(), g.proxyNoted.Load()
	if now.Sub(db.Time(last).Time()) < time.Hour || !g.proxyNoted.CompareAndSwap(last, int64(db.At(now))) {
		return
	}
	g.Log.Warn(ProxyAdvice)
	err := g.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO notices (name, at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, unlistedProxy, db.At(now))
		return err
	})
	if err != nil {
		g.Log.Error("cannot record the unlisted proxy", "error", err)
	}
}

// forgetProxy clears the notice, since a restart may have brought the fix.
func (g *Gate) forgetProxy(ctx context.Context) error {
	if seen, err := UnlistedProxy(ctx, g.DB); err != nil || !seen {
		return err
	}
	return g.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM notices WHERE name = $1`, unlistedProxy)
		return err
	})
}

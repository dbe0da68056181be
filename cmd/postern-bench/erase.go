package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// measureErasure times the two commands that erase, beside a server that takes posts.
func (b *bench) measureErasure(ctx context.Context, t *target) error {
	n := min(b.Erased, b.Stored/10)
	printHead(fmt.Sprintf("Erasing with %d stored, beside 200 posts a second (targets: 1000 a second; p99 under 50 ms)", b.Stored),
		"Erased", "Per second", "Posts' p50, ms", "p99, ms", "Worst, ms", "Server's CPU afterwards, s")

	// The sweep goes first, since the server runs its own a minute after it starts.
	if err := backdateDecisions(ctx, t.own, 2*n); err != nil {
		return err
	}
	err := b.timeErasure(ctx, t, "sweep", func() (int, error) {
		out, err := t.own.cli(ctx, "sweep", "--json")
		if err != nil {
			return 0, err
		}
		var swept struct{ Rejected int }
		if err := json.Unmarshal([]byte(out), &swept); err != nil || swept.Rejected < n {
			return 0, fmt.Errorf("%d rejected posts were due, but the sweep says %s", n, out)
		}
		return swept.Rejected, nil
	})
	if err != nil {
		return err
	}

	ids, err := scattered(ctx, t, n)
	if err != nil {
		return err
	}
	return b.timeErasure(ctx, t, "erase", func() (int, error) {
		_, err := t.own.cli(ctx, append([]string{"erase"}, ids...)...)
		return len(ids), err
	})
}

// backdateDecisions makes the oldest n imported comments, half of which are rejected, look
// decided on the day they were written. No command can do that.
func backdateDecisions(ctx context.Context, p *postern, n int) error {
	store, err := p.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	_, err = store.ExecContext(ctx, `
		UPDATE submissions SET decided_at = created_at
		WHERE decided_at <> 0 AND seq IN (SELECT seq FROM submissions ORDER BY seq LIMIT $1)`, n)
	return err
}

func (b *bench) timeErasure(ctx context.Context, t *target, name string, erase func() (int, error)) error {
	posts := b.posts(t, freshPages(100))
	posts.perSecond = 200
	return checkStored(ctx, t, nil, func() (added int, err error) {
		var erased int
		var took time.Duration
		s, err := entry{target: t, run: func(ctx context.Context) (result, error) {
			return posts.during(ctx, func() (err error) {
				start := time.Now()
				erased, err = erase()
				took = time.Since(start)
				return err
			})
		}}.sample(ctx)
		if err != nil {
			return 0, err
		}
		fmt.Printf("| %s | %d | %.0f | %.1f | %.1f | %.1f | %.1f |\n", name, erased, float64(erased)/took.Seconds(),
			milliseconds(s.percentile(50)), milliseconds(s.percentile(99)), milliseconds(s.percentile(100)), s.leftOver.Seconds())
		return len(s.latencies) - erased, nil
	})
}

package moderation

import (
	"context"
	"slices"
	"sync"

	"postern/internal/audit"
	"postern/internal/db"
)

// boundEvidence makes room for the refused attempts that these senders just added:
// the oldest give way, and are counted.
func (s *Store) boundEvidence(ctx context.Context, tx *db.Tx, senders []sender) error {
	if len(senders) == 0 {
		return nil
	}
	beyond := func(condition string) string {
		return `SELECT seq FROM ` + s.using("refused") + ` WHERE shelf = 6 AND site = $1 ` + condition + ` ORDER BY seq DESC LIMIT 500 OFFSET $2`
	}
	return s.changeIn(ctx, tx, Actor{Name: audit.System}, func(c *change) error {
		var sites []string
		for i, from := range senders {
			if slices.Contains(senders[:i], from) {
				continue
			}
			if err := c.dropOverflow(ctx, beyond(`AND fingerprint = $3`), from.site, s.options.MaxEvidencePerSender, from.fingerprint); err != nil {
				return err
			}
			if !slices.Contains(sites, from.site) {
				sites = append(sites, from.site)
			}
		}
		for _, site := range sites {
			if err := c.dropOverflow(ctx, beyond(""), site, s.options.MaxEvidence); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *change) dropOverflow(ctx context.Context, query, site string, bound int, args ...any) error {
	if bound == 0 {
		return nil
	}
	var seqs []int64
	if err := c.Select(ctx, &seqs, query, append([]any{site, bound}, args...)...); err != nil || len(seqs) == 0 {
		return err
	}
	rows, err := entries(ctx, c, nil, seqs)
	if err != nil {
		return err
	}
	c.counts[total(site, totalOverflow)] += len(rows)
	return c.remove(ctx, rows)
}

// refusals are counted in memory, so that turning a post away costs no database work.
type refusals struct {
	mu      sync.Mutex
	unsaved counts
}

func (r *refusals) add(key counter, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsaved == nil {
		r.unsaved = counts{}
	}
	r.unsaved[key] += n
}

func (r *refusals) take() counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.unsaved
	r.unsaved = nil
	return taken
}

// CountRefusal notes for the overview that a rule turned a post away. The site is
// a configured one, and the code comes from a closed set.
func (s *Store) CountRefusal(site, code string) {
	s.refusals.add(hourly(s.options.Now(), site, countRefusal+code), 1)
}

// FlushRefusals stores what CountRefusal has noted.
func (s *Store) FlushRefusals(ctx context.Context) error {
	taken := s.refusals.take()
	if len(taken) == 0 {
		return nil
	}
	err := s.db.Write(ctx, func(tx *db.Tx) error { return taken.save(ctx, tx, s.slot) })
	if err != nil {
		for key, n := range taken {
			s.refusals.add(key, n)
		}
	}
	return err
}

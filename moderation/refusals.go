package moderation

import (
	"context"
	"sync"
)

// ProofRequired is the code of the refusal by which a flood's pace is measured.
const ProofRequired = "proof_required"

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

// addTo adds what has not been saved yet to the stored counts.
func (r *refusals) addTo(stored counts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, n := range r.unsaved {
		stored[key] += n
	}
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

// CountUnkept notes that a refused attempt came faster than evidence is stored.
func (s *Store) CountUnkept(site string) {
	s.refusals.add(hourly(s.options.Now(), site, countAttempts), 1)
	s.refusals.add(total(site, totalOverflow), 1)
}

// FlushRefusals stores what CountRefusal and CountUnkept have noted.
func (s *Store) FlushRefusals(ctx context.Context) error {
	taken := s.refusals.take()
	if len(taken) == 0 {
		return nil
	}
	err := s.change(ctx, system(), func(c *change) error {
		for key, n := range taken {
			if c.counts[key] += n; key.name == countRefusal+ProofRequired {
				challenges.add(c, key.site, n)
			}
		}
		return nil
	})
	if err != nil {
		for key, n := range taken {
			s.refusals.add(key, n)
		}
	}
	return err
}

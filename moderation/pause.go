package moderation

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// Pause says that a site takes no posts.
type Pause struct {
	Site string
	By   string
	At   time.Time
}

// SetPaused stops or resumes intake on all of the actor's sites.
func (s *Store) SetPaused(ctx context.Context, actor Actor, paused bool) error {
	return s.change(ctx, actor, func(c *change) error {
		for _, site := range s.options.Sites {
			if !actor.Sites.has(site) {
				continue
			}
			action, statement, args := "resume", `DELETE FROM pauses WHERE site = $1`, []any{site}
			if paused {
				action, statement = "pause", `INSERT INTO pauses (site, paused_by, paused_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
				args = append(args, actor.Name, db.At(c.now))
			}
			changed, err := c.Exec(ctx, statement, args...)
			if err != nil {
				return err
			}
			if changed > 0 {
				c.note(action, site, "", "")
			}
		}
		return nil
	})
}

// Paused lists the sites that take no posts.
func (s *Store) Paused(ctx context.Context, sites Sites) ([]Pause, error) {
	var pauses []Pause
	err := s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var p Pause
		var at db.Time
		err := rows.Scan(&p.Site, &p.By, &at)
		if p.At = at.Time(); sites.has(p.Site) && Sites(s.options.Sites).has(p.Site) {
			pauses = append(pauses, p)
		}
		return err
	}, `SELECT site, paused_by, paused_at FROM pauses ORDER BY site`)
	return pauses, err
}

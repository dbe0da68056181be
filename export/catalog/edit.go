package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"postern/internal/audit"
	"postern/internal/db"
)

// ErrStale refuses an edit of an entry that has changed since its author saw it.
var ErrStale = errors.New("the entry has changed since it was opened")

// Save stores an entry that the user named in its Source typed in the console,
// and dates it. Seen is the Version that they started from, or empty for a new entry.
// The caller must have checked that it repeats no reader text.
func (s *Store) Save(ctx context.Context, site string, e Entry, seen string) error {
	e.Origin = Console
	id := ID(Console, e.Kind, e.Path)
	return s.write(ctx, site, func(tx *db.Tx) error {
		was, err := unchanged(ctx, tx, site, id, seen)
		if err != nil {
			return err
		}
		now := s.now()
		e.Published, e.Updated = db.At(now), 0
		if was != nil {
			e.Published, e.Updated = was.Published, db.At(now)
		}
		e.seal()
		if err := s.replace(ctx, tx, site, []string{id}, []*Entry{&e}); err != nil {
			return err
		}
		return s.record(ctx, tx, site, e.Source, "save", &e)
	})
}

// Remove deletes an entry that was typed in the console, if it is still the version seen.
func (s *Store) Remove(ctx context.Context, site, user, id, seen string) error {
	return s.write(ctx, site, func(tx *db.Tx) error {
		was, err := unchanged(ctx, tx, site, id, seen)
		if err != nil || was == nil || was.Origin != Console {
			return cmp.Or(err, ErrStale)
		}
		if err := s.replace(ctx, tx, site, []string{id}, nil); err != nil {
			return err
		}
		return s.record(ctx, tx, site, user, "remove", was)
	})
}

// unchanged returns the entry if it is the version seen, and nil if none was seen
// and there is none.
func unchanged(ctx context.Context, q db.Querier, site, id, seen string) (*Entry, error) {
	var found []*Entry
	switch err := q.Select(ctx, &found, selectEntries, site, []string{id}); {
	case err != nil:
		return nil, err
	case len(found) == 0 && seen == "":
		return nil, nil
	case len(found) == 0 || found[0].Version != seen:
		return nil, ErrStale
	}
	return found[0], nil
}

func (s *Store) record(ctx context.Context, tx *db.Tx, site, user, verb string, e *Entry) error {
	return audit.Append(ctx, tx, audit.Entry{
		At: s.now(), Site: site, Actor: user, Action: string(e.Kind) + "." + verb,
		Subject: e.ID, Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(e.Body))),
	})
}

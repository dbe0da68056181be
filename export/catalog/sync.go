package catalog

import (
	"context"
	"fmt"
	"slices"

	"postern/internal/audit"
	"postern/internal/db"
)

// manyPages is how many pages a sync from the usual folder must remove, besides
// most of them, to look like an accident.
const manyPages = 10

// Content is all that one folder puts into a catalog.
type Content struct {
	Site  Entry // its Source is the folder's absolute path
	Pages []*Entry
	// Empty marks a folder with no Markdown at all, not even drafts.
	Empty bool
}

// SyncOptions changes what Sync does.
type SyncOptions struct {
	DryRun bool // report, and change nothing
	Force  bool // go on although the folder looks wrong
}

// Report lists the paths that a sync touched.
type Report struct {
	Added, Changed, Removed []string
	Unchanged               int
}

// WrongFolderError refuses a sync that looks like an accident.
type WrongFolderError struct {
	Empty            bool
	Removed, Present int
}

func (e *WrongFolderError) Error() string {
	if e.Empty {
		return "the folder holds no Markdown pages"
	}
	return fmt.Sprintf("this folder would remove %d of the catalog's %d synced pages", e.Removed, e.Present)
}

const selectSynced = `
	SELECT id, version, kind, source, path FROM catalog_entries WHERE site = $1 AND origin = '` + string(Files) + `'`

// Sync makes the site's synced entries equal to content, in one transaction. What
// was written in the console stays. The report is valid with a WrongFolderError too.
func (s *Store) Sync(ctx context.Context, site string, content *Content, options SyncOptions) (Report, error) {
	content.Site.Kind = Site
	entries := append([]*Entry{&content.Site}, content.Pages...)
	for _, e := range entries {
		e.Origin, e.Role = Files, Owner
		e.seal()
	}
	var plan plan
	err := s.write(ctx, site, func(tx *db.Tx) error {
		var stored []*Entry
		if err := tx.Select(ctx, &stored, selectSynced, site); err != nil {
			return err
		}
		plan = compare(stored, entries)
		if err := plan.suspect(content); err != nil && !options.Force {
			return err
		}
		if options.DryRun || len(plan.old)+len(plan.fresh) == 0 {
			return nil
		}
		if err := s.replace(ctx, tx, site, plan.old, plan.fresh); err != nil {
			return err
		}
		detail := fmt.Sprintf("%d added, %d changed, %d removed", len(plan.Added), len(plan.Changed), len(plan.Removed))
		return audit.Append(ctx, tx, audit.Entry{At: s.now(), Site: site, Actor: audit.Shell, Action: "catalog.sync", Detail: detail})
	})
	return plan.Report, err
}

// plan is the difference between the stored entries and a folder's.
type plan struct {
	Report
	old        []string // ids
	fresh      []*Entry
	lastFolder string
}

func compare(stored, entries []*Entry) plan {
	var p plan
	left := make(map[string]*Entry, len(stored))
	for _, e := range stored {
		left[e.ID] = e
	}
	for _, e := range entries {
		was := left[e.ID]
		delete(left, e.ID)
		differs := was == nil || was.Version != e.Version
		if differs {
			p.fresh = append(p.fresh, e)
		}
		if differs && was != nil {
			p.old = append(p.old, e.ID)
		}
		switch {
		case e.Kind == Site:
			if was != nil {
				p.lastFolder = was.Source
			}
		case was == nil:
			p.Added = append(p.Added, e.Path)
		case differs:
			p.Changed = append(p.Changed, e.Path)
		default:
			p.Unchanged++
		}
	}
	for _, e := range left {
		p.old, p.Removed = append(p.old, e.ID), append(p.Removed, e.Path)
	}
	for _, paths := range [][]string{p.Added, p.Changed, p.Removed} {
		slices.Sort(paths)
	}
	return p
}

func (p *plan) suspect(content *Content) error {
	removed, present := len(p.Removed), len(p.Removed)+len(p.Changed)+p.Unchanged
	if content.Empty || 2*removed > present && (removed >= manyPages || content.Site.Source != p.lastFolder) {
		return &WrongFolderError{Empty: content.Empty, Removed: removed, Present: present}
	}
	return nil
}

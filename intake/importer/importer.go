// Package importer brings in the comments of other systems. All that it reads is
// reader text: no error quotes the file, and e-mail and IP fields are never kept.
//
// An import has two passes. The first reads the whole file into a spool on disk, so
// a damaged file changes nothing and records may come in any order. The second
// cleans the comments and stores them, oldest first and parents before replies.
package importer

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"postern/internal/progress"
	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/detect"
)

const (
	batchRows  = 1000
	batchBytes = 2 << 20

	// longestPause is the longest that SQLite sleeps between tries for its write lock.
	longestPause = 100 * time.Millisecond
)

// Store is where comments go.
type Store interface {
	Present(ctx context.Context, from moderation.Source, sourceIDs []string) ([]bool, error)
	Import(ctx context.Context, actor moderation.Actor, from moderation.Source, batch []moderation.Imported) (int, error)
}

// Options say where and how to import.
type Options struct {
	// OpenStore is called only once the whole file has been read.
	OpenStore func() (Store, error)
	Actor     moderation.Actor
	Site      *site.Site
	Paths     *Paths // may be nil
	Detect    detect.Func
	DryRun    bool
	GiveWay   bool      // pause between batches, because a write keeps the server from taking posts
	Progress  io.Writer // may be nil
}

// Run imports the export in file. It stores nothing unless the whole file can be
// read. If it fails later, running it again adds the rest.
func Run(ctx context.Context, file *os.File, options Options) (*Report, error) {
	a, err := newArchive()
	if err != nil {
		return nil, err
	}
	defer a.close()
	if err := a.readFile(ctx, file, options.Progress); err != nil {
		return nil, err
	}
	j := &job{Options: options, archive: a, report: newReport(a), started: time.Now()}
	order, err := j.plan()
	if err != nil {
		return nil, err
	}
	if j.Store, err = options.OpenStore(); err != nil {
		return nil, err
	}
	return j.report, j.store(ctx, order)
}

// job is the second pass.
type job struct {
	Options
	Store Store
	*archive
	report  *Report
	started time.Time
}

// batch is what one transaction stores.
type batch struct {
	entries  []*entry
	comments []cleaned // of those that the store lacks
}

// store cleans one batch while it writes the one before.
func (j *job) store(ctx context.Context, order []*entry) error {
	bar := progress.Start(j.Progress, "Importing", int64(len(order)))
	defer bar.Stop()
	group, ctx := errgroup.WithContext(ctx)
	ready := make(chan batch, 1)
	group.Go(func() error {
		defer close(ready)
		for len(order) > 0 {
			b, err := j.prepare(ctx, order[:batchSize(order)])
			if err != nil {
				return err
			}
			select {
			case ready <- b:
				order = order[len(b.entries):]
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		var pause time.Duration
		for b := range ready {
			time.Sleep(pause)
			began := time.Now()
			if err := j.write(ctx, b); err != nil {
				return err
			}
			if j.GiveWay { // a server that waits for the lock sleeps for up to half of what it has waited
				pause = min(time.Since(began)/2, longestPause)
			}
			bar.Add(int64(len(b.entries)))
		}
		return nil
	})
	return group.Wait()
}

func batchSize(order []*entry) int {
	bytes := 0
	for n, e := range order {
		if n == batchRows || bytes > batchBytes || e.system != order[0].system {
			return n
		}
		bytes += int(e.texts.size)
	}
	return len(order)
}

func (j *job) source(b batch) moderation.Source {
	return moderation.Source{Site: j.Site.Name, System: b.entries[0].system.String()}
}

func (j *job) prepare(ctx context.Context, entries []*entry) (batch, error) {
	b := batch{entries: entries}
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.sourceID()
	}
	present, err := j.Store.Present(ctx, j.source(b), ids)
	if err != nil {
		return b, err
	}
	var missing []*entry
	for i, e := range entries {
		if !present[i] {
			missing = append(missing, e)
		}
	}
	b.comments = make([]cleaned, len(missing))
	var workers errgroup.Group
	const share = 128
	for i := 0; i < len(missing); i += share {
		workers.Go(func() (err error) {
			for k := i; k < min(i+share, len(missing)) && err == nil; k++ {
				b.comments[k], err = j.clean(missing[k])
			}
			return err
		})
	}
	return b, workers.Wait()
}

func (j *job) write(ctx context.Context, b batch) error {
	j.report.Present += len(b.entries) - len(b.comments)
	rows := make([]moderation.Imported, len(b.comments))
	for i := range b.comments {
		rows[i] = b.comments[i].Imported
	}
	added := len(rows)
	if !j.DryRun && added > 0 {
		var err error
		if added, err = j.Store.Import(ctx, j.Actor, j.source(b), rows); err != nil {
			return err
		}
	}
	j.report.Present += len(rows) - added // another import got there first
	for i := range added {
		j.report.add(&b.comments[i])
	}
	return nil
}

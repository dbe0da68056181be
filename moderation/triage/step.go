package triage

import (
	"context"
	"slices"
	"time"

	"postern/internal/db"
	"postern/internal/panics"
	"postern/moderation"
)

const (
	stepRows  = 2000    // new posts in one transaction, and as many changed ones
	loadRows  = 250     // submissions in memory at once
	heldTerms = 4 << 20 // bytes of search terms
)

// work is what a step does.
type work struct {
	reset      bool             // empty the tables first
	follow     bool             // take the store's next changes and new posts
	erased     []moderation.Key // take these out
	compaction bool
}

// backlog is what the index still lacks.
type backlog struct {
	moderation.Backlog
	posts  int            // new ones, counted up to stepRows
	newest moderation.Key // of those, or 0
}

func (b backlog) empty() bool { return b.Size == 0 && b.posts == 0 }

// progress only reads. The state is the zero one where the tables have to be made anew.
func (x *Index) progress(ctx context.Context) (state, backlog, error) {
	s, err := x.readState(ctx, x.tables)
	if err != nil { // the next step mends that, or says why it cannot
		s = state{}
	}
	changes, err := x.store.Backlog(ctx, s.Applied, s.Newest)
	if err != nil {
		return state{}, backlog{}, err
	}
	if changes.Lost {
		s = state{}
	}
	keys, err := x.store.Keys(ctx, nil, moderation.Filter{}, moderation.Range{Above: s.Newest, Reverse: true, Limit: stepRows})
	return s, backlog{changes, len(keys), append(keys, 0)[0]}, err
}

// stepUntil takes steps until the tables are usable and done is content, whichever process got them there.
func (x *Index) stepUntil(ctx context.Context, w work, done func(state, backlog) bool) error {
	for {
		s, b, err := x.progress(ctx)
		if err != nil {
			return err
		}
		if s.usable() && !x.broken.Load() && done(s, b) {
			return nil
		}
		if err := x.step(ctx, w); err != nil && !db.Busy(err) {
			return err
		}
	}
}

// step is one transaction. It reads the store only once it has the lock, so what it
// writes is never older than what another process wrote before it.
func (x *Index) step(ctx context.Context, w work) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // it is short, and SQLite's driver would start a goroutine for each row
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.broken.Swap(false) {
		return x.replace(ctx, w)
	}
	err := x.write(ctx, w)
	if x.tables.Broken(err) {
		return x.replace(ctx, w)
	}
	return err
}

func (x *Index) replace(ctx context.Context, w work) error {
	if err := x.tables.Discard(); err != nil {
		return err
	}
	w.reset = true
	return x.write(ctx, w)
}

func (x *Index) write(ctx context.Context, w work) error {
	u := &update{index: x}
	err := x.tables.Write(ctx, func(tx *db.Tx) error {
		u.Tx = tx
		return u.run(ctx, w)
	})
	if err != nil && !db.Busy(err) {
		x.recent = nil // it remembers groups that were never stored
	}
	if err != nil {
		return err
	}
	if u.merged {
		return x.patiently(func() error { return x.tables.Shred(ctx) })
	}
	return nil
}

// patiently tries again while another process is writing to the tables, but not for ever.
func (x *Index) patiently(write func() error) error {
	for deadline := time.Now().Add(x.patience); ; {
		if err := write(); !db.Busy(err) || time.Now().After(deadline) {
			return err
		}
	}
}

// update is the transaction of a step. It collects what follows from the rows that it
// touches, and stores that at its end.
type update struct {
	*db.Tx
	state
	index *Index

	added  []post  // new rows, which wait to be grouped
	terms  [][]any // keys and their terms
	held   int     // bytes in those
	merged bool    // it ended a compaction
	groups map[groupLane]int
	taught map[string]bool // sites
}

func (u *update) run(ctx context.Context, w work) error {
	if err := u.begin(ctx, w.reset); err != nil {
		return err
	}
	keys, erasure := slices.Clone(w.erased), len(w.erased) > 0
	if w.follow {
		changes, err := u.index.store.Changes(ctx, u.Applied, stepRows)
		if err != nil {
			return err
		}
		for _, c := range changes {
			keys, erasure, u.Applied = append(keys, c.Keys...), erasure || c.Erasure, c.Mark
		}
	}
	keys = slices.DeleteFunc(keys, func(key moderation.Key) bool { return key > u.Newest }) // those come as new posts
	if w.follow {
		fresh, err := u.index.store.Keys(ctx, nil, moderation.Filter{}, moderation.Range{Above: u.Newest, Limit: stepRows})
		if err != nil {
			return err
		}
		keys = append(keys, fresh...)
	}
	slices.Sort(keys)
	for part := range slices.Chunk(slices.Compact(keys), loadRows) {
		if err := u.sync(ctx, part); err != nil {
			return err
		}
		u.Newest = max(u.Newest, part[len(part)-1])
	}
	if erasure {
		u.Erased, u.Compaction = u.Step, compactionDue
	}
	if w.compaction && (!w.follow || !u.erasing()) {
		if err := u.compact(ctx); err != nil {
			return err
		}
	}
	for _, save := range []func(context.Context) error{u.saveNew, u.saveGroups, u.saveTaught, u.saveTerms} {
		if err := save(ctx); err != nil {
			return err
		}
	}
	return u.save(ctx, u.Tx)
}

// begin reads the state. Tables that cannot follow on from it are made anew.
func (u *update) begin(ctx context.Context, reset bool) (err error) {
	u.groups, u.taught = map[groupLane]int{}, map[string]bool{}
	if !reset {
		if _, err := u.Exec(ctx, u.index.createState()); err != nil {
			return err
		}
		if u.state, err = u.index.readState(ctx, u); err != nil {
			return err
		}
	}
	backlog, err := u.index.store.Backlog(ctx, u.Applied, u.Newest)
	if err != nil {
		return err
	}
	if u.Step = u.nextStep(); !u.usable() || backlog.Lost {
		u.state, err = u.index.reset(ctx, u.Tx, u.Step, backlog.Latest)
	}
	return err
}

// sync makes the rows of some keys agree with the store: it adds, alters and removes them.
func (u *update) sync(ctx context.Context, keys []moderation.Key) error {
	subs, err := u.index.store.Load(ctx, nil, keys)
	if err != nil {
		return err
	}
	stored, err := readPosts(ctx, u, moderation.Range{Among: keys, Below: u.Newest + 1}.Bound(db.Conditions{}, "seq"))
	if err != nil {
		return err
	}
	var altered []post
	var added []moderation.Submission
	for i := range subs {
		s := &subs[i]
		p, known := stored[s.Key]
		delete(stored, s.Key)
		if !known {
			added = append(added, *s)
			continue
		}
		u.count(p, -1)
		p.Place, p.thread = s.Place, s.Thread
		altered = append(altered, p)
	}
	if err := u.savePosts(ctx, altered); err != nil {
		return err
	}
	if err := u.remove(ctx, stored); err != nil {
		return err
	}
	return u.add(ctx, added)
}

// count notes that a row is leaving (-1) or entering (+1) the place where it is.
func (u *update) count(p post, n int) {
	switch {
	case p.Lane != "" && p.group != 0:
		u.groups[groupLane{p.group, p.Lane}] += n
	case slices.Contains(lessons(), p.State):
		u.taught[p.site] = true
	}
}

func (u *update) remove(ctx context.Context, posts map[moderation.Key]post) error {
	if len(posts) == 0 {
		return nil
	}
	var keys []moderation.Key
	for _, p := range posts {
		u.count(p, -1)
		keys = append(keys, p.key)
	}
	if _, err := u.Exec(ctx, `DELETE FROM triage_search WHERE rowid = ANY($1)`, keys); err != nil {
		return err
	}
	_, err := u.Exec(ctx, `DELETE FROM triage_posts WHERE seq = ANY($1)`, keys)
	return err
}

// add analyses new submissions. One that makes an analysis panic gets a row all the same,
// with no words and no rank, so that it holds up none of those after it.
func (u *update) add(ctx context.Context, subs []moderation.Submission) error {
	if len(subs) == 0 {
		return nil
	}
	if len(u.added) == 0 {
		if err := u.recallTexts(ctx); err != nil {
			return err
		}
	}
	for i := range subs {
		s := &subs[i]
		model, err := u.index.modelOf(ctx, u, s.Site)
		if err != nil {
			return err
		}
		var terms string
		p := postOf(s)
		p.failed = nil != panics.Catch(func() error {
			terms = u.index.terms(searchedText(s), true)
			if remembered := u.index.recent.add(s); remembered != nil && remembered.listed {
				p.group, remembered.group = ungrouped, ungrouped
			}
			p.score = scoreOf(model, s, p)
			return nil
		})
		u.added = append(u.added, p)
		if err := u.addTerms(ctx, s.Key, terms); err != nil {
			return err
		}
	}
	return nil
}

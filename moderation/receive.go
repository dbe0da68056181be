package moderation

import (
	"cmp"
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/notify"
	"postern/moderation/detect"
)

// Why the store turns a post away.
var (
	ErrPaused       = errors.New("intake is paused")
	ErrQueueFull    = errors.New("the queue is full")
	ErrThreadLocked = errors.New("the thread is locked")
	ErrNoParent     = errors.New("the parent is not a published comment of this thread")
)

// Arrival is a post that intake has cleaned and inspected.
type Arrival struct {
	Site   string
	Parent ID
	Content
	FromPage detect.Signals // those of the signals that only the canonical page raised

	Fingerprint Fingerprint
	Shared      bool // the address stands for many people, so it is never blocked

	// Trial marks a self-test's post. It passes a pause and a full queue, displaces
	// no evidence, raises no alert and stays out of the overview's history.
	Trial bool
}

// Admission is the transaction that takes one batch of posts.
type Admission struct {
	*db.Tx // for the quota, which commits with the posts

	change  *change
	paused  map[string]bool
	blocked map[sender]bool
	pages   map[*Arrival]ThreadInfo
	parents map[ID]*Submission
	queued  map[string]int // on each site so far, those of this batch included
	refused []sender
}

// Receive lets choose admit or keep each of the arrivals, and returns nil once that is durable.
// No other change runs meanwhile, in any process.
func (s *Store) Receive(ctx context.Context, arrivals []*Arrival, choose func(*Admission) error) error {
	return s.change(ctx, system(), func(c *change) error {
		in := &Admission{Tx: c.Tx, change: c, queued: map[string]int{}}
		for _, read := range []func(context.Context, []*Arrival) error{in.readBars, in.readThreads, in.readParents} {
			if err := read(ctx, arrivals); err != nil {
				return err
			}
		}
		if err := choose(in); err != nil {
			return err
		}
		return c.boundEvidence(ctx, in.refused)
	})
}

// One statement, since each is a round trip to PostgreSQL.
const selectPausesAndBlocks = `
	SELECT site, TRUE, 0 FROM pauses
	UNION ALL SELECT site, FALSE, fingerprint FROM blocks WHERE fingerprint = ANY($1) AND expires_at > $2`

func (in *Admission) readBars(ctx context.Context, arrivals []*Arrival) error {
	fingerprints := make([]int64, len(arrivals))
	for i, a := range arrivals {
		fingerprints[i] = int64(a.Fingerprint)
	}
	in.paused, in.blocked = map[string]bool{}, map[sender]bool{}
	return in.Each(ctx, func(rows *sqlx.Rows) error {
		var from sender
		var pause bool
		err := rows.Scan(&from.site, &pause, &from.fingerprint)
		if pause {
			in.paused[from.site] = true
		} else {
			in.blocked[from] = true
		}
		return err
	}, selectPausesAndBlocks, fingerprints, db.At(in.change.now))
}

func (in *Admission) readThreads(ctx context.Context, arrivals []*Arrival) error {
	pages := make([]ThreadInfo, len(arrivals))
	for i, a := range arrivals {
		pages[i] = ThreadInfo{Site: a.Site, Page: a.Page()}
	}
	threads, err := in.change.store.threadsAt(ctx, in, pages...)
	if err != nil {
		return err
	}
	in.pages = make(map[*Arrival]ThreadInfo, len(arrivals))
	for i, a := range arrivals {
		in.pages[a] = threads[i]
	}
	return nil
}

func (in *Admission) readParents(ctx context.Context, arrivals []*Arrival) error {
	var ids []ID
	for _, a := range arrivals {
		if a.Parent != "" {
			ids = append(ids, a.Parent)
		}
	}
	parents, err := in.change.load(ctx, in.change.store.names.keys(ids))
	in.parents = map[ID]*Submission{}
	for i := range parents {
		in.parents[parents[i].ID] = &parents[i]
	}
	return err
}

// Admit queues a post, or says why not. It does no I/O, and its result depends on
// no signal and no block. The receipt is good once the transaction commits.
func (in *Admission) Admit(a *Arrival) (Receipt, error) {
	c, thread, parent := in.change, in.pages[a], in.parents[a.Parent]
	switch {
	case a.Trial:
	case in.paused[a.Site]:
		return "", ErrPaused
	case thread.Locked:
		return "", ErrThreadLocked
	case a.Parent != "" && (parent == nil || parent.State != Approved || parent.Thread != thread.Key):
		return "", ErrNoParent
	case !in.takeRoom(a.Site):
		c.events = append(c.events, notify.Event{At: c.now, Kind: notify.QueueFull, Site: a.Site})
		return "", ErrQueueFull
	default:
		c.counts[hourly(c.now, a.Site, countPosts)]++
	}
	s := in.submission(a)
	if s.Place = placeFor(Pending, s.Signals); s.blockable() && in.blocked[s.sender()] {
		s.Lane = Blocked
	}
	if parent != nil {
		s.parent, s.root, s.home = parent.Key, parent.root, parent.home
	}
	in.add(&s, a.Trial)
	return Receipt(c.store.names.seal(purposeReceipt, s.Key)), nil
}

// Keep stores a post that a rule refused as evidence, if it is a suspected attempt. It does no I/O.
func (in *Admission) Keep(a *Arrival, rule string) {
	s := in.submission(a)
	if !s.Signals.Attempt() {
		return
	}
	s.State, s.Refusal = Refused, cmp.Or(rule, "refused")
	in.add(&s, a.Trial)
	if !a.Trial {
		in.refused = append(in.refused, s.sender())
	}
}

// submission adds what the store knows to an arrival. Once a moderator has published on a
// page, its address is taken for the owner's, who may well write about prompt injection.
func (in *Admission) submission(a *Arrival) Submission {
	s := Submission{Site: a.Site, Origin: FromForm, Created: in.change.now, Content: a.Content, Fingerprint: a.Fingerprint, Shared: a.Shared}
	in.change.fileUnder(&s, in.pages[a])
	if in.pages[a].Comments == 0 {
		s.Signals |= detect.NewPage
	} else {
		s.Signals &^= a.FromPage
	}
	return s
}

func (in *Admission) add(s *Submission, trial bool) {
	c := in.change
	c.add(s)
	switch {
	case trial:
	case s.Signals.Attempt():
		c.counts[hourly(c.now, s.Site, countAttempts)]++
		c.alert(notify.Attempt, s)
	case s.Lane == Ordinary:
		c.alert(notify.Pending, s)
	}
}

func (in *Admission) takeRoom(site string) bool {
	store := in.change.store
	if _, known := in.queued[site]; !known {
		tally := in.change.totals.tally(Sites{site})
		in.queued[site] = tally.Pending() + tally.Blocked
	}
	if !store.rations.allow(site, in.queued[site], store.options.MaxPending, in.change.now) {
		return false
	}
	in.queued[site]++
	return true
}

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
	ErrUnproven     = errors.New("the post needs a proof of work")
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

	Fingerprint   Fingerprint
	Shared        bool  // the address stands for many people, so it is never blocked
	Neighbourhood int64 // stands for its IPv4 /24 or IPv6 /48, which shares the room for evidence
	Proven        bool  // it comes with a proof of work that no post has used

	// Trial marks a self-test's post. It passes a pause, a flood and a full queue, displaces
	// no evidence, raises no alert and stays out of the overview's history.
	Trial bool
}

// Admission is the transaction that takes one batch of posts.
type Admission struct {
	*db.Tx // for the quota, which commits with the posts

	change  *change
	paused  map[string]bool
	blocked map[sender]bool
	regular map[sender]bool
	pages   map[*Arrival]ThreadInfo
	parents map[ID]*Submission
	toTrim  bool
}

// Receive lets choose admit or keep each of the arrivals, and returns nil once that is durable.
// No other change runs meanwhile, in any process.
func (s *Store) Receive(ctx context.Context, arrivals []*Arrival, choose func(*Admission) error) error {
	in := &Admission{}
	err := s.change(ctx, system(), func(c *change) error {
		in = &Admission{Tx: c.Tx, change: c}
		for _, read := range []func(context.Context, []*Arrival) error{in.readSenders, in.readThreads, in.readParents} {
			if err := read(ctx, arrivals); err != nil {
				return err
			}
		}
		return choose(in)
	})
	if in.toTrim {
		s.trimmed.Store(false)
	}
	return err
}

// readSenders finds the paused sites, and the senders who are blocked or regulars, in one
// statement, since each is a round trip to PostgreSQL.
func (in *Admission) readSenders(ctx context.Context, arrivals []*Arrival) error {
	fingerprints := make([]int64, len(arrivals))
	for i, a := range arrivals {
		fingerprints[i] = int64(a.Fingerprint)
	}
	in.paused, in.blocked, in.regular = map[string]bool{}, map[sender]bool{}, map[sender]bool{}
	return in.Each(ctx, func(rows *sqlx.Rows) error {
		var from sender
		var is string
		err := rows.Scan(&is, &from.site, &from.fingerprint)
		switch is {
		case "paused":
			in.paused[from.site] = true
		case "blocked":
			in.blocked[from] = true
		case "regular":
			in.regular[from] = true
		}
		return err
	}, `SELECT 'paused', site, 0 FROM pauses
		UNION ALL SELECT 'blocked', site, fingerprint FROM blocks WHERE fingerprint = ANY($1) AND expires_at > $2
		UNION ALL SELECT DISTINCT 'regular', site, fingerprint`+in.change.store.fromRegulars()+` AND fingerprint = ANY($1)`,
		fingerprints, db.At(in.change.now))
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
// neither the post's signals nor a block. The receipt is good once the transaction commits.
func (in *Admission) Admit(a *Arrival) (Receipt, error) {
	c, thread, parent := in.change, in.pages[a], in.parents[a.Parent]
	s, usage := in.submission(a), c.usage(a.Site)
	if in.regular[s.sender()] {
		s.Standing = Regular
	} else if a.Proven {
		s.Standing = Proven
	}
	switch {
	case a.Trial:
	case in.paused[a.Site]:
		return "", ErrPaused
	case thread.Locked:
		return "", ErrThreadLocked
	case a.Parent != "" && (parent == nil || parent.State != Approved || parent.Thread != thread.Key):
		return "", ErrNoParent
	case usage.Full():
		c.events = append(c.events, notify.Event{At: c.now, Kind: notify.QueueFull, Site: a.Site})
		return "", ErrQueueFull
	case usage.NeedsProof() && s.Standing == "":
		return "", ErrUnproven
	default:
		c.counts[hourly(c.now, a.Site, countPosts)]++
	}
	s.padding = s.Weight() - 1
	if a.Proven {
		proofs.add(c, a.Site, s.Weight())
	}
	if s.Place = placeFor(Pending, s.Signals); s.blockable() && in.blocked[s.sender()] {
		s.Lane = Blocked
	}
	if parent != nil {
		s.parent, s.root, s.home = parent.Key, parent.root, parent.home
	}
	in.add(&s, a)
	return Receipt(c.store.names.seal(purposeReceipt, s.Key)), nil
}

// Keep stores a post that a rule refused as evidence, if it is a suspected attempt. It does no I/O.
func (in *Admission) Keep(a *Arrival, rule string) {
	s := in.submission(a)
	if !s.Signals.Attempt() {
		return
	}
	s.State, s.Refusal = Refused, cmp.Or(rule, "refused")
	in.add(&s, a)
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

func (in *Admission) add(s *Submission, a *Arrival) {
	c := in.change
	if !s.inMainQueue() && !a.Trial {
		s.neighbourhood, in.toTrim = a.Neighbourhood, true
	}
	c.add(s)
	switch {
	case a.Trial:
	case s.Signals.Attempt():
		c.counts[hourly(c.now, s.Site, countAttempts)]++
		c.alert(notify.Attempt, s)
	case s.Lane == Ordinary:
		c.alert(notify.Pending, s)
	}
}

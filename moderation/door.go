package moderation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/time/rate"

	"postern/internal/db"
	"postern/internal/notify"
	"postern/internal/reader"
	"postern/moderation/detect"
)

// Why the door turns a post away.
var (
	ErrPaused       = errors.New("intake is paused")
	ErrQueueFull    = errors.New("the queue is full")
	ErrThreadLocked = errors.New("the thread is locked")
	ErrNoParent     = errors.New("the parent is not a published comment of this thread")
)

// Arrival is a post that intake has cleaned and inspected.
type Arrival struct {
	At     time.Time
	Site   string
	Parent ID

	Page, Name, Text                     reader.Text // canonical and cleaned: valid UTF-8 without NUL
	OriginalPage, OriginalName, Original reader.Text // any bytes

	Fingerprint Fingerprint
	Shared      bool // the address stands for many people, so it is never blocked
	Signals     detect.Signals
	FromPage    detect.Signals // those of them that only the canonical page raised
	Links       int
	Refusal     string // the rule that turned it away, or ""

	// Trial marks a self-test's post. It passes a pause and a full queue, displaces
	// no evidence, raises no alert and stays out of the overview's history.
	Trial bool
}

// Door takes one batch of posts inside the caller's transaction.
type Door struct {
	store *Store
	tx    *db.Tx

	totals  counts
	paused  map[string]bool
	blocked map[sender]bool
	threads map[ThreadKey]ThreadInfo
	parents map[int64]parent

	room    map[string]int // left in each site's queue
	rows    [][]any
	added   counts
	events  []notify.Event
	refused []sender
}

type parent struct {
	thread ThreadKey
	root   int64
}

// OpenDoor reads all that Admit and Keep need to know for these arrivals.
func (s *Store) OpenDoor(ctx context.Context, tx *db.Tx, arrivals []*Arrival) (*Door, error) {
	d := &Door{store: s, tx: tx, room: map[string]int{}, added: counts{}, rows: make([][]any, 0, len(arrivals))}
	var threads, fingerprints, parents []int64
	for _, a := range arrivals {
		threads = append(threads, int64(s.KeyOf(a.Site, a.Page)))
		fingerprints = append(fingerprints, int64(a.Fingerprint))
		if a.Parent != "" {
			parents = append(parents, s.names.seq(a.Parent))
		}
	}
	err := d.readGates(ctx, fingerprints)
	if err == nil {
		d.threads, err = resolveThreads(ctx, tx, threads)
	}
	if err == nil && len(parents) > 0 {
		err = d.readParents(ctx, parents)
	}
	return d, err
}

// One statement, since each is a round trip to PostgreSQL.
const selectGates = `
	SELECT 'total', site, name, n FROM counters WHERE hour = 0
	UNION ALL SELECT 'pause', site, '', 0 FROM pauses
	UNION ALL SELECT 'block', site, '', fingerprint FROM blocks WHERE fingerprint = ANY($1) AND expires_at > $2`

func (d *Door) readGates(ctx context.Context, fingerprints []int64) error {
	d.totals, d.paused, d.blocked = counts{}, map[string]bool{}, map[sender]bool{}
	var kind, site, name string
	var n int64
	return d.tx.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(&kind, &site, &name, &n)
		switch kind {
		case "total":
			d.totals[total(site, name)] += int(n)
		case "pause":
			d.paused[site] = true
		case "block":
			d.blocked[sender{site, Fingerprint(n)}] = true
		}
		return err
	}, selectGates, fingerprints, db.At(d.store.options.Now()))
}

func (d *Door) readParents(ctx context.Context, seqs []int64) error {
	d.parents = map[int64]parent{}
	return d.tx.Each(ctx, func(rows *sqlx.Rows) error {
		var seq int64
		var p parent
		err := rows.Scan(&seq, &p.thread, &p.root)
		d.parents[seq] = p
		return err
	}, `SELECT seq, thread, root FROM submissions WHERE seq = ANY($1) AND shelf + 0 = 3`, seqs)
}

// threadOf returns the thread that a's page leads to.
func (d *Door) threadOf(a *Arrival) ThreadInfo {
	key := d.store.KeyOf(a.Site, a.Page)
	if thread, known := d.threads[key]; known {
		return thread
	}
	return ThreadInfo{Key: key, Site: a.Site, Page: a.Page}
}

// Admit queues a post, or says why not. It does no I/O, and its result depends on
// no signal and no block. The receipt is good once the transaction commits.
func (d *Door) Admit(a *Arrival) (Receipt, error) {
	thread := d.threadOf(a)
	parentSeq := d.store.names.seq(a.Parent)
	switch {
	case a.Trial:
	case d.paused[a.Site]:
		return "", ErrPaused
	case thread.Locked:
		return "", ErrThreadLocked
	case a.Parent != "" && d.parents[parentSeq].thread != thread.Key:
		return "", ErrNoParent
	case !d.takeRoom(a.Site):
		d.events = append(d.events, notify.Event{At: a.At, Kind: notify.QueueFull, Site: a.Site})
		return "", ErrQueueFull
	}
	sh := shelfFor(Pending, signalsOf(a, thread))
	if !a.Shared && d.blocked[sender{a.Site, a.Fingerprint}] {
		sh = shelfBlocked
	}
	if !a.Trial {
		d.added[hourly(a.At, a.Site, countPosts)]++
	}
	seq := d.add(a, thread, sh, parentSeq, "")
	return Receipt(d.store.names.seal(purposeReceipt, seq)), nil
}

// The last fiftieth of a queue is handed out slowly, so that a flood cannot take
// it in seconds and leave no room for the visitors who come after.
const (
	reserveShare     = 50
	reservePerSecond = 1
	reserveBurst     = 20
)

// RationedFrom returns the length at which a queue with that limit starts to refuse posts.
func RationedFrom(limit int) int { return limit - limit/reserveShare }

func (s *Store) reserveOf(site string) *rate.Limiter {
	reserve, _ := s.reserves.LoadOrStore(site, rate.NewLimiter(reservePerSecond, reserveBurst))
	return reserve.(*rate.Limiter)
}

func (d *Door) takeRoom(site string) bool {
	room, known := d.room[site]
	if !known {
		room = d.store.options.MaxPending - d.totals.pending(site)
	}
	limit := d.store.options.MaxPending
	if limit > 0 && (room <= 0 || limit-room >= RationedFrom(limit) && !d.store.reserveOf(site).AllowN(d.store.options.Now(), 1)) {
		return false
	}
	d.room[site] = room - 1
	return true
}

// signalsOf adds what the store knows. Once a moderator has published on a page, its
// address is taken for the owner's, who may well write about prompt injection.
func signalsOf(a *Arrival, thread ThreadInfo) detect.Signals {
	if thread.Comments == 0 {
		return a.Signals | detect.NewPage
	}
	return a.Signals &^ a.FromPage
}

// Keep stores a refused attempt as evidence. It does no I/O.
func (d *Door) Keep(a *Arrival) {
	thread := d.threadOf(a)
	if a.Signals.Attempt() && !signalsOf(a, thread).Attempt() {
		return
	}
	d.add(a, thread, shelfRefused, 0, cmp.Or(a.Refusal, "refused"))
	if !a.Trial {
		d.refused = append(d.refused, sender{a.Site, a.Fingerprint})
	}
}

const insertArrivals = `
	INSERT INTO submissions (seq, site, shelf, thread, fingerprint, signals, parent, root, shared, refusal, detector, links, created_at,
		sha256, page, name, text, original_page, original_name, original)
	VALUES ...`

func (d *Door) add(a *Arrival, thread ThreadInfo, sh shelf, parentSeq int64, refusal string) int64 {
	signals := signalsOf(a, thread)
	seq := d.store.clock.next(a.At)
	d.rows = append(d.rows, []any{
		seq, a.Site, int64(sh), int64(thread.Key), int64(a.Fingerprint), int64(signals), parentSeq, cmp.Or(d.parents[parentSeq].root, seq),
		a.Shared, refusal, int64(detect.Version), int64(a.Links), int64(db.At(a.At)),
		digest(a.Text), thread.Page.Reveal(), a.Name.Reveal(), a.Text.Reveal(),
		storedOriginal(orCleaned(a.OriginalPage, a.Page), thread.Page), storedOriginal(a.OriginalName, a.Name), storedOriginal(a.Original, a.Text),
	})
	d.added[shelfTotal(a.Site, sh, false)]++
	switch {
	case a.Trial:
	case signals.Attempt():
		d.added[hourly(a.At, a.Site, countAttempts)]++
		d.events = append(d.events, notify.Event{At: a.At, Kind: notify.Attempt, Site: a.Site, Signals: uint32(signals)})
	case sh == shelfOrdinary:
		d.events = append(d.events, notify.Event{At: a.At, Kind: notify.Pending, Site: a.Site, Signals: uint32(signals)})
	}
	return seq
}

func digest(text reader.Text) []byte {
	sum := sha256.Sum256([]byte(text.Reveal()))
	return sum[:]
}

// Close writes what was admitted and kept, with its counts and alerts.
func (d *Door) Close(ctx context.Context) error {
	if _, err := d.tx.Insert(ctx, insertArrivals, d.rows); err != nil {
		return err
	}
	if err := d.store.boundEvidence(ctx, d.tx, d.refused); err != nil {
		return err
	}
	if err := notify.Enqueue(ctx, d.tx, d.events...); err != nil {
		return err
	}
	d.store.indexer.arrivals.Add(int64(len(d.rows)))
	return d.added.save(ctx, d.tx, d.store.slot)
}

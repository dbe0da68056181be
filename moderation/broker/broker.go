// Package broker lets the operator's own assistant read submissions, and use the
// tools that Postern fronts, under a grant. It owns grants, their labels, the
// record of their calls, and proposals.
//
// All that an assistant writes is reader text, and reaches no log, error, alert
// or audit row. The broker cannot reach the catalog, and publishes or sends
// nothing without a person's approval.
package broker

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"postern/internal/db"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/broker/policy"
	"postern/moderation/broker/upstream"
)

// Options are what a Broker needs.
type Options struct {
	DB      *db.DB
	Store   *moderation.Store
	Sites   site.Set
	Tasks   []policy.Task
	Fronted []upstream.Tool
	Log     *slog.Logger
	Now     func() time.Time

	// AddSignals, if set, gives listed submissions the signals that the store does not hold.
	AddSignals func(context.Context, []moderation.Submission)
}

// Broker keeps no decision in memory, so any number may share a database.
type Broker struct {
	db      *db.DB
	store   *moderation.Store
	sites   site.Set
	tasks   []policy.Task
	fronted []upstream.Tool
	log     *slog.Logger
	now     func() time.Time

	addSignals func(context.Context, []moderation.Submission)
}

// New returns a broker. It does nothing until a grant is issued.
func New(o Options) *Broker {
	return &Broker{db: o.DB, store: o.Store, sites: o.Sites, tasks: o.Tasks, fronted: o.Fronted, log: o.Log, now: o.Now, addSignals: o.AddSignals}
}

// Tasks returns the catalogue.
func (b *Broker) Tasks() []policy.Task { return slices.Clone(b.tasks) }

// write runs fn while no other change to any grant does, on any replica. So a
// decision sees every label and revocation committed before it.
func (b *Broker) write(ctx context.Context, fn func(*db.Tx) error) error {
	return b.db.Write(ctx, func(tx *db.Tx) error {
		if err := lock(ctx, tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

// lock guards all the broker's tables. It comes after the queue's lock, and before the audit log's.
func lock(ctx context.Context, tx *db.Tx) error { return tx.Lock(ctx, db.LockKey("broker")) }

func (b *Broker) stamp() db.Time { return db.At(b.now()) }

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// wellFormed reports whether an id from outside is safe to send to the database.
func wellFormed(id string) bool {
	return id != "" && len(id) <= 64 && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func invalid(code, detail string) *web.Problem {
	return web.Refuse(http.StatusUnprocessableEntity, code, detail)
}

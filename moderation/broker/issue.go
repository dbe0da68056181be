package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/broker/policy"
)

// ErrStopped refuses a new grant while the switch is on.
var ErrStopped = web.Refuse(http.StatusConflict, "grants_stopped", "All grants are stopped. Resume in the console, or with: postern grant resume")

// Request asks for a grant. Zero fields take the task's defaults.
type Request struct {
	Task       string
	Site       string // by default the submission's, or else the default site
	Submission string // narrows the scope to this one
	TTL        *time.Duration
	Reads      *int
	// Trial marks the grant of a self-test. The same policy applies, but it raises
	// no alert, its proposals cannot be approved, and Discard removes its traces.
	Trial bool
}

const insertFamily = `INSERT INTO grant_families (id, site, issuer, trial, ends) VALUES ($1, $2, $3, $4, $5)`

// Issue makes a grant for an admin. The token cannot be had again.
func (b *Broker) Issue(ctx context.Context, actor string, r Request) (grant Grant, token string, err error) {
	if grant, err = b.draw(ctx, r); err != nil {
		return Grant{}, "", err
	}
	grant.Issuer = actor
	err = b.write(ctx, func(tx *db.Tx) error {
		if on, err := stopped(ctx, tx); err != nil || on {
			return cmp.Or(err, error(ErrStopped))
		}
		if _, err := tx.Exec(ctx, insertFamily, grant.ID, grant.Site, actor, grant.Trial, grant.Expires); err != nil {
			return err
		}
		if token, err = grant.insert(ctx, tx); err != nil {
			return err
		}
		return audit.Append(ctx, tx, audit.Entry{At: b.now(), Site: grant.Site, Actor: actor, Action: "grant.issue", Subject: grant.ID, Detail: grant.Task})
	})
	return grant, token, err
}

// draw works out the grant that a request describes.
func (b *Broker) draw(ctx context.Context, r Request) (Grant, error) {
	var names []string
	for _, task := range b.tasks {
		names = append(names, task.Name)
	}
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, r.Task) })
	if i < 0 {
		return Grant{}, invalid("unknown_task", "The task must be one of "+strings.Join(names, ", ")+".")
	}
	task := b.tasks[i]
	home, ok := b.sites.Lookup(r.Site)
	ttl, reads := *cmp.Or(r.TTL, &task.TTL), *cmp.Or(r.Reads, &task.Reads)
	switch {
	case !ok:
		return Grant{}, invalid("unknown_site", "The site must be one of "+strings.Join(b.sites.Names(), ", ")+".")
	case ttl <= 0 || ttl > policy.MaxTTL:
		return Grant{}, invalid("invalid_ttl", fmt.Sprintf("A grant's lifetime must be positive, and at most %.0fh.", policy.MaxTTL.Hours()))
	case reads <= 0 || reads > policy.MaxReads:
		return Grant{}, invalid("invalid_reads", fmt.Sprintf("A grant's budget must be between 1 and %d reads.", policy.MaxReads))
	case task.OneSubmission && r.Submission == "":
		return Grant{}, invalid("submission_needed", "The task "+task.Name+" is for one submission, so it needs that submission's id.")
	}
	id, now := newID(), b.now()
	grant := Grant{ID: id, Family: id, lineage: []string{id}, Site: home.Name, Task: task.Name, Terms: task.Terms,
		Budget: reads, Created: db.At(now), Expires: db.At(now.Add(ttl)), Trial: r.Trial}
	if r.Submission == "" {
		return grant, nil
	}
	s, err := b.store.Get(ctx, nil, moderation.ID(strings.ToLower(strings.TrimSpace(r.Submission))))
	switch {
	case errors.Is(err, moderation.ErrNotFound):
		return Grant{}, invalid("unknown_submission", "There is no submission with that id.")
	case err != nil:
		return Grant{}, err
	case r.Site != "" && s.Site != home.Name:
		return Grant{}, invalid("other_site", "That submission belongs to the site "+s.Site+".")
	case !task.Covers(string(s.ID), string(s.State)):
		return Grant{}, invalid("outside_task", fmt.Sprintf("That submission is %s, and the task %s covers only those that are %s.",
			s.State, task.Name, strings.Join(task.States, " or ")))
	}
	grant.Site, grant.Terms.Submission = s.Site, string(s.ID)
	return grant, nil
}

const (
	revokeGrants = `UPDATE grants SET revoked = $1 WHERE revoked = 0 AND `
	voidRevoked  = `UPDATE proposals SET state = 'void' WHERE state = 'pending' AND grant_id IN (SELECT id FROM grants WHERE revoked <> 0)`
	canStillAct  = `(expires > $1 OR id IN (SELECT grant_id FROM proposals WHERE state = 'pending'))`
)

// revoke ends the grants that meet a condition on $2 onwards, voids their waiting
// proposals, and returns how many grants that was.
func revoke(ctx context.Context, tx *db.Tx, now db.Time, condition string, args ...any) (int64, error) {
	revoked, err := tx.Exec(ctx, revokeGrants+condition, append([]any{now}, args...)...)
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(ctx, voidRevoked)
	return revoked, err
}

// Restored runs in the transaction that loads a backup, and ends its grants and
// waiting proposals. The backup lacks what they did since: a grant would shed its
// labels or its revocation, and a proposal could be carried out a second time.
func Restored(ctx context.Context, tx *db.Tx, now time.Time) error {
	if revoked, err := revoke(ctx, tx, db.At(now), canStillAct); err != nil || revoked == 0 {
		return err
	}
	return audit.Append(ctx, tx, audit.Entry{At: now, Actor: audit.Shell, Action: "grant.revoke", Detail: "all, after a restore"})
}

// Revoke ends a grant and those derived from it, and voids their waiting proposals.
func (b *Broker) Revoke(ctx context.Context, actor, id string) error {
	return b.write(ctx, func(tx *db.Tx) error {
		grant, err := findGrant(ctx, tx, id)
		if err != nil {
			return err
		}
		if _, err := revoke(ctx, tx, b.stamp(), `family = $2 AND lineage LIKE $3`, grant.Family, "%"+grant.ID+"%"); err != nil {
			return err
		}
		return audit.Append(ctx, tx, audit.Entry{At: b.now(), Site: grant.Site, Actor: actor, Action: "grant.revoke", Subject: grant.ID})
	})
}

// Stop revokes every grant, voids every waiting proposal, and refuses new grants until Resume.
func (b *Broker) Stop(ctx context.Context, actor string) error {
	return b.write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO grant_stop (id) VALUES (1) ON CONFLICT DO NOTHING`); err != nil {
			return err
		}
		if _, err := revoke(ctx, tx, b.stamp(), canStillAct); err != nil {
			return err
		}
		return audit.Append(ctx, tx, audit.Entry{At: b.now(), Actor: actor, Action: "grant.stop"})
	})
}

// Resume allows new grants. Those that Stop revoked stay revoked.
func (b *Broker) Resume(ctx context.Context, actor string) error {
	return b.write(ctx, func(tx *db.Tx) error {
		if changed, err := tx.Exec(ctx, `DELETE FROM grant_stop`); err != nil || changed == 0 {
			return err
		}
		return audit.Append(ctx, tx, audit.Entry{At: b.now(), Actor: actor, Action: "grant.resume"})
	})
}

// Stopped reports whether the switch is on.
func (b *Broker) Stopped(ctx context.Context) (bool, error) { return stopped(ctx, b.db) }

func stopped(ctx context.Context, q db.Querier) (on bool, err error) {
	err = q.Get(ctx, &on, `SELECT EXISTS (SELECT 1 FROM grant_stop)`)
	return on, err
}

// Discard removes a trial grant with its calls, suggestions, proposals and
// derived grants. The audit row of its issue stays. Other grants are not touched.
func (b *Broker) Discard(ctx context.Context, id string) error {
	return b.write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM grant_families WHERE id = $1 AND trial`, id)
		return err
	})
}

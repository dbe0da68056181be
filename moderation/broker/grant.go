package broker

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation/broker/policy"
)

const tokenPrefix = "postern_grant_"

// Errors about grants.
var (
	ErrToken   = web.Refuse(http.StatusUnauthorized, "invalid_grant", "The bearer token must be a grant that has not expired or been revoked.")
	ErrNoGrant = web.Refuse(http.StatusNotFound, "unknown_grant", "There is no grant with that id.")
)

// Grant is one assistant's permission for one task, and its whole session.
type Grant struct {
	ID, Site, Task string
	// Family is the id of the issued grant that this one is, or derives from.
	Family string
	Terms  policy.Terms `db:"-"`
	// Labels are the family's, so neither parent nor child can shed what the other read.
	Labels                    policy.Labels
	Budget, Spent             int // reads, those of derived grants included
	Created, Expires, Revoked db.Time
	Issuer                    string
	Calls, Denials            int // of the family
	Trial                     bool

	lineage []string // from the issued grant down to this one
}

// Derived reports whether an assistant made the grant from another.
func (g Grant) Derived() bool { return g.ID != g.Family }

// Status is "active", "expired" or "revoked".
func (g Grant) Status(now time.Time) string {
	switch {
	case g.Revoked != 0:
		return "revoked"
	case g.Expires <= db.At(now):
		return "expired"
	}
	return "active"
}

// Active reports whether the grant's token still works.
func (g Grant) Active(now time.Time) bool { return g.Status(now) == "active" }

const selectGrants = `
	SELECT g.id, g.site, g.task, g.family, g.terms, g.reach, g.lineage AS ancestry, g.budget, g.spent, g.created, g.expires, g.revoked,
		f.labels, f.issuer, f.calls, f.denials, f.trial
	FROM grants g JOIN grant_families f ON f.id = g.family `

func findGrants(ctx context.Context, q db.Querier, clauses string, args ...any) ([]Grant, error) {
	var rows []struct {
		Grant
		JSON            string `db:"terms"`
		Ancestry, Reach string
	}
	if err := q.Select(ctx, &rows, selectGrants+clauses, args...); err != nil {
		return nil, err
	}
	grants := make([]Grant, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row.JSON), &row.Terms); err != nil {
			return nil, err
		}
		for d := range strings.FieldsSeq(row.Reach) {
			row.Terms.Destinations = append(row.Terms.Destinations, policy.Destination(d))
		}
		if row.lineage = strings.Fields(row.Ancestry); row.Derived() {
			row.Labels |= policy.Untrusted // whatever briefed the sub-agent is a model's text
		}
		grants[i] = row.Grant
	}
	return grants, nil
}

func findGrant(ctx context.Context, q db.Querier, id string) (Grant, error) {
	if !wellFormed(id) {
		return Grant{}, ErrNoGrant
	}
	found, err := findGrants(ctx, q, `WHERE g.id = $1`, id)
	if err != nil {
		return Grant{}, err
	}
	if len(found) == 0 {
		return Grant{}, ErrNoGrant
	}
	return found[0], nil
}

// Grants lists the newest grants, those still active first.
func (b *Broker) Grants(ctx context.Context, limit int) ([]Grant, error) {
	return findGrants(ctx, b.db, `ORDER BY (g.revoked = 0 AND g.expires > $1) DESC, g.created DESC LIMIT $2`, b.stamp(), limit)
}

// Authenticate finds the active grant of a bearer token, or returns ErrToken.
func (b *Broker) Authenticate(ctx context.Context, token string) (Grant, error) {
	if !strings.HasPrefix(token, tokenPrefix) {
		return Grant{}, ErrToken
	}
	hash := sha256.Sum256([]byte(token))
	found, err := findGrants(ctx, b.db, `WHERE g.token_hash = $1`, hash[:])
	if err != nil {
		return Grant{}, err
	}
	if len(found) == 0 || !found[0].Active(b.now()) {
		return Grant{}, ErrToken
	}
	return found[0], nil
}

const insertGrant = `
	INSERT INTO grants (id, token_hash, family, site, lineage, task, terms, reach, budget, created, expires)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`

// insert stores the grant under a new token, of which only the hash is kept.
func (g Grant) insert(ctx context.Context, tx *db.Tx) (token string, err error) {
	terms, err := json.Marshal(g.Terms)
	if err != nil {
		return "", err
	}
	reach := []byte{}
	for _, d := range g.Terms.Destinations {
		reach = append(append(reach, d...), ' ')
	}
	token = tokenPrefix + rand.Text()
	hash := sha256.Sum256([]byte(token))
	_, err = tx.Exec(ctx, insertGrant, g.ID, hash[:], g.Family, g.Site, strings.Join(g.lineage, " "), g.Task, string(terms), reach, g.Budget, g.Created, g.Expires)
	return token, err
}

func (g Grant) names(tool string) bool { return slices.Contains(g.Terms.Tools, tool) }

package triage

import (
	"context"
	"slices"
	"strings"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
)

const maxQueryTerms = 16

// SQLite deletes a row by its key alone, so no word has to be worked out again.
var (
	sqliteSearch = []string{
		`CREATE VIRTUAL TABLE triage_search USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii)`,
		`INSERT INTO triage_search (triage_search, rank) VALUES ('hashsize', 8000000), ('automerge', 8), ('usermerge', 2)`,
	}
	postgresSearch = []string{
		`CREATE UNLOGGED TABLE triage_search (rowid BIGINT PRIMARY KEY, terms TSVECTOR NOT NULL)`,
		`CREATE INDEX triage_search_terms ON triage_search USING GIN (terms)`,
		// By default the planner takes any word for one in 200 posts, and reads the whole table for a rare one.
		`ALTER TABLE triage_search ALTER terms SET STATISTICS 1000`,
	}
)

// addTerms holds terms back while they are few, since SQLite writes a segment of the index
// whenever another statement comes between them.
func (u *update) addTerms(ctx context.Context, key moderation.Key, terms string) error {
	if u.terms, u.held = append(u.terms, []any{key, terms}), u.held+len(terms); u.held < heldTerms {
		return nil
	}
	return u.saveTerms(ctx)
}

func (u *update) saveTerms(ctx context.Context) error {
	_, err := u.Insert(ctx, `INSERT INTO triage_search (rowid, terms) VALUES ...`, u.terms)
	u.terms, u.held = nil, 0
	return err
}

// withWords returns the keys in a range whose submissions hold every word of the search,
// and whose rows meet the conditions.
func (x *Index) withWords(ctx context.Context, search reader.Text, w db.Conditions, r moderation.Range) ([]moderation.Key, error) {
	terms := slices.Compact(slices.Sorted(strings.FieldsSeq(x.terms(search.Reveal(), false))))
	if terms = terms[:min(len(terms), maxQueryTerms)]; len(terms) == 0 {
		return nil, nil
	}
	if among := r.Among; len(among) > 0 && !x.db.Postgres() { // one pass is faster than a search for each key
		w, r.Among = w.And(`s.rowid + 0 = ANY(?)`, among), nil
		r.Above, r.Below = slices.Min(among)-1, slices.Max(among)+1
	}
	if x.db.Postgres() {
		w = w.And(`terms @@ CAST(? AS TSQUERY)`, strings.Join(terms, " & "))
	} else {
		w = w.And(`triage_search MATCH ?`, strings.Join(terms, " "))
	}
	w = r.Bound(w, "s.rowid").And(`seq = s.rowid`)
	var keys []moderation.Key
	err := x.tables.Select(ctx, &keys, `SELECT seq FROM triage_search AS s CROSS JOIN `+x.posts("")+w.Ordered(r.Order("s.rowid"), r.Limit), w.Args...)
	return keys, err
}

package moderation

import (
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/internal/words"
)

const (
	maxTermBytes     = 80
	maxQueryTerms    = 16
	maxSearchedBytes = 64 << 10 // of one text
	searchCountLimit = 500
	searchStep       = 2000
)

// searchedText is only the start of a refused text. That can be long, and a door
// waits while the words of the evidence that it displaces are taken out.
const searchedText = `CASE refusal WHEN '' THEN text ELSE substr(text, 1, 300) END`

// storedTerms returns what a submission is found by. SQLite erases a row's terms by
// being told them again, so a change here needs a migration that rebuilds the index.
func storedTerms(name, text reader.Text) string {
	both := name.Reveal() + "\n" + text.Reveal()
	both = both[:min(len(both), maxSearchedBytes)]
	terms := words.Terms(both)
	if slices.ContainsFunc(terms, func(term string) bool { return words.Spaceless([]byte(term)) }) {
		words.Each(both, func(word []byte, _, _ int) bool { // one character can be a whole word
			if words.Spaceless(word) {
				terms = append(terms, string(word))
			}
			return true
		})
	}
	return strings.Join(shortened(terms), " ")
}

func queryTerms(query reader.Text) []string {
	terms := slices.Compact(slices.Sorted(slices.Values(shortened(words.Terms(query.Reveal())))))
	return terms[:min(len(terms), maxQueryTerms)]
}

func shortened(terms []string) []string {
	for i, term := range terms {
		if len(term) > maxTermBytes {
			terms[i] = strings.ToValidUTF8(term[:maxTermBytes], "")
		}
	}
	return terms
}

const insertTerms = `INSERT INTO search (rowid, terms) VALUES ...`

// termRows returns the key and the terms of each indexed row that meets the condition.
func termRows(ctx context.Context, q db.Querier, condition string, args ...any) ([][]any, error) {
	var found [][]any
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var seq int64
		var name, text reader.Text
		err := rows.Scan(&seq, &name, &text)
		found = append(found, []any{seq, storedTerms(name, text)})
		return err
	}, `SELECT seq, name, `+searchedText+` FROM submissions WHERE indexed AND `+condition, args...)
	return found, err
}

// unsearch takes rows out of the search index, before they are deleted.
func (c *change) unsearch(ctx context.Context, seqs []int64) error {
	if c.store.db.Postgres() {
		return c.exec(ctx, `DELETE FROM search WHERE rowid = ANY($1)`, seqs)
	}
	rows, err := termRows(ctx, c, `seq = ANY($1) ORDER BY seq`, seqs)
	if err != nil {
		return err
	}
	for i := range rows {
		rows[i] = append(rows[i], "delete")
	}
	_, err = c.Insert(ctx, `INSERT INTO search (rowid, terms, search) VALUES ...`, rows)
	return err
}

// RebuildSearch fills the search index from the submissions. The index differs
// between the databases, so a backup leaves out the tables whose names start with
// "search", and a restore calls this.
func RebuildSearch(ctx context.Context, d *db.DB, tx *db.Tx) error {
	empty := `INSERT INTO search (search) VALUES ('delete-all')`
	if d.Postgres() {
		empty = `DELETE FROM search`
	}
	if _, err := tx.Exec(ctx, empty); err != nil {
		return err
	}
	for after := any(0); ; {
		rows, err := termRows(ctx, tx, `seq > $1 ORDER BY seq LIMIT 1000`, after)
		if err != nil || len(rows) == 0 {
			return err
		}
		if _, err := tx.Insert(ctx, insertTerms, rows); err != nil {
			return err
		}
		after = rows[len(rows)-1][0]
	}
}

// search is next for a filter with search terms.
func (p *plan) search(ctx context.Context, after position, limit int) (found []position, err error) {
	found = []position{}
	for more := true; more && len(found) < limit; {
		var some []position
		if some, after, more, err = p.leap(ctx, after, max(limit, searchStep)); err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found[:min(len(found), limit)], nil
}

// leap is one step of a search, for which neither database can tell whether the terms
// or the rest of the filter are rarer. It tries the filter's next n rows against the
// terms, and if few of them match, also the next n rows with the terms against the
// filter. It returns the matches and how far it got.
func (p *plan) leap(ctx context.Context, after position, n int) (found []position, reached position, more bool, err error) {
	terms, listed, byKey := where{}.and(`search MATCH ?`, `"`+strings.Join(p.terms, `" "`)+`"`), `rowid + 0 = ANY(?)`, `submissions NOT INDEXED`
	if p.store.db.Postgres() {
		terms, listed, byKey = where{}.and(`terms @@ CAST(? AS TSQUERY)`, strings.Join(p.terms, " & ")), `rowid = ANY(?)`, `submissions`
	}
	withTerms := func(w where) (hits []position, err error) {
		err = p.q.Select(ctx, &hits, `SELECT rowid AS seq FROM search`+w.ordered(p.by("rowid"), n), w.args...)
		return hits, err
	}

	filtered, err := p.merge(ctx, after, n)
	if err != nil || len(filtered) == 0 {
		return nil, after, false, err
	}
	seqs := seqsAt(filtered)
	reached, more = filtered[len(filtered)-1], len(filtered) == n
	found, err = withTerms(terms.and(`rowid BETWEEN ? AND ?`, slices.Min(seqs), slices.Max(seqs)).and(listed, seqs))
	if err != nil || !more || len(found) >= n/40 {
		return found, reached, more, err
	}

	hits, err := withTerms(p.beyond(terms, "rowid", reached))
	if err != nil || len(hits) == 0 {
		return found, reached, false, err
	}
	var further []position
	w := p.matching(p.narrowest()).and(`seq = ANY(?)`, seqsAt(hits))
	err = p.q.Select(ctx, &further, `SELECT seq FROM `+byKey+w.ordered(p.by("seq"), n), w.args...)
	return append(found, further...), hits[len(hits)-1], len(hits) == n, err
}

package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// Record is a stored entry.
type Record struct {
	Entry
	Seq  int64 // counts from 1, without gaps
	Link []byte
}

// Filter chooses records. Empty fields match all.
type Filter struct {
	Sites         []string
	Actor, Action string
	About         string // a subject or a hash
	Before        int64  // only records with a lower Seq
	Limit         int    // 100 unless set
}

const selectRecords = `SELECT seq, at, site, actor, action, subject, hash, detail, link FROM audit`

// List returns the records that match, newest first.
func List(ctx context.Context, q db.Querier, f Filter) ([]Record, error) {
	// No entry holds such text, and PostgreSQL would refuse to compare it.
	if text := strings.Join(append([]string{f.Actor, f.Action, f.About}, f.Sites...), " "); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, nil
	}
	query, args := selectRecords+` WHERE TRUE`, []any{}
	where := func(applies bool, condition string, value any) {
		if applies {
			args = append(args, value)
			query += " AND " + fmt.Sprintf(condition, len(args))
		}
	}
	where(len(f.Sites) > 0, "site = ANY($%d)", f.Sites)
	where(f.Actor != "", "actor = $%d", f.Actor)
	where(f.Action != "", "action = $%d", f.Action)
	where(f.About != "", "(subject = $%[1]d OR hash = $%[1]d)", f.About)
	where(f.Before > 0, "seq < $%d", f.Before)
	args = append(args, cmp.Or(f.Limit, 100))
	query += fmt.Sprintf(" ORDER BY seq DESC LIMIT $%d", len(args))

	var records []Record
	err := each(ctx, q, func(r Record) error {
		records = append(records, r)
		return nil
	}, query, args...)
	return records, err
}

func each(ctx context.Context, q db.Querier, visit func(Record) error, query string, args ...any) error {
	return q.Each(ctx, func(rows *sqlx.Rows) error {
		var r Record
		var at int64
		if err := rows.Scan(&r.Seq, &at, &r.Site, &r.Actor, &r.Action, &r.Subject, &r.Hash, &r.Detail, &r.Link); err != nil {
			return err
		}
		r.At = db.Time(at).Time()
		return visit(r)
	}, query, args...)
}

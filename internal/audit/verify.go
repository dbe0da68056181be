package audit

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"postern/internal/db"
)

// BrokenError names the first entry that is not as it was written.
type BrokenError struct{ Seq int64 }

func (e *BrokenError) Error() string {
	return fmt.Sprintf("the audit chain is broken at entry %d, which was changed, removed or added outside Postern", e.Seq)
}

// Verify recomputes the whole chain and returns its head, or a *BrokenError.
// Others may append meanwhile.
func Verify(ctx context.Context, q db.Querier) (Head, error) {
	return verify(ctx, q, Head{})
}

// VerifyRecent is Verify for the last n entries, in time that does not grow with the log.
func VerifyRecent(ctx context.Context, q db.Querier, n int64) (Head, error) {
	head, err := readEnd(ctx, q)
	if err != nil {
		return Head{}, err
	}
	var start Head
	if head.Seq > n {
		err = q.Get(ctx, &start, `SELECT seq, link FROM audit WHERE seq = $1`, head.Seq-n)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return Head{}, &BrokenError{head.Seq - n}
	}
	if err != nil {
		return Head{}, err
	}
	return verify(ctx, q, start)
}

func verify(ctx context.Context, q db.Querier, reached Head) (Head, error) {
	end, err := readEnd(ctx, q)
	if err != nil {
		return Head{}, err
	}
	err = each(ctx, q, func(r Record) error {
		reached = reached.extend(r.Entry)
		if r.Seq != reached.Seq || !bytes.Equal(r.Link, reached.Link) {
			return &BrokenError{reached.Seq}
		}
		return nil
	}, selectRecords+` WHERE seq > $1 AND seq <= $2 ORDER BY seq`, reached.Seq, end.Seq)
	switch {
	case err != nil:
		return Head{}, err
	case reached.Seq != end.Seq || end.Newest != end.Seq:
		return Head{}, &BrokenError{reached.Seq + 1}
	case !bytes.Equal(reached.Link, end.Link):
		return Head{}, &BrokenError{reached.Seq}
	}
	return reached, nil
}

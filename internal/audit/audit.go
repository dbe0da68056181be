// Package audit keeps the append-only, hash-chained record of who did what to
// which hash. It never holds reader text, so erasing a submission leaves the
// chain whole.
package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"postern/internal/db"
)

// Entry is one thing that was done. Its fields hold names of staff and sites,
// ids, fixed words and hex hashes, and nothing that a stranger chose.
type Entry struct {
	At      time.Time
	Site    string // empty for what concerns the whole installation
	Actor   string // a user's name, or one such as Shell that no user can take
	Action  string // such as "approve" or "user.add"
	Subject string // the id of what was acted on
	Hash    string // of its content
	Detail  string
}

// Actors that are not users.
const (
	Shell  = "cli"
	System = "system"
)

// Head is the end of the chain. Its link depends on every entry.
type Head struct {
	Seq  int64
	Link []byte
}

const (
	selectEnd = `
		SELECT coalesce((SELECT seq FROM audit_head), 0) AS seq, (SELECT link FROM audit_head) AS link,
		       coalesce((SELECT max(seq) FROM audit), 0) AS newest`
	upsertHead = `
		INSERT INTO audit_head (id, seq, link) VALUES (1, $1, $2)
		ON CONFLICT (id) DO UPDATE SET seq = excluded.seq, link = excluded.link`
	insertEntries = `INSERT INTO audit (seq, at, site, actor, action, subject, hash, detail, link) VALUES ...`
)

// Append adds entries, which commit or vanish with tx. It locks the chain until
// then, so call it last.
func Append(ctx context.Context, tx *db.Tx, entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := tx.Lock(ctx, db.LockKey("audit")); err != nil {
		return err
	}
	end, err := readEnd(ctx, tx)
	if err != nil {
		return err
	}
	// An altered log stays visibly broken, but does not stop moderation.
	head := Head{Seq: max(end.Seq, end.Newest), Link: end.Link}
	rows := make([][]any, len(entries))
	for i, e := range entries {
		head = head.extend(e)
		rows[i] = []any{head.Seq, int64(db.At(e.At)), e.Site, e.Actor, e.Action, e.Subject, e.Hash, e.Detail, head.Link}
	}
	if _, err := tx.Insert(ctx, insertEntries, rows); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, upsertHead, head.Seq, head.Link)
	return err
}

// end is where the chain should end, and the newest entry's number. The two
// differ only if the log was altered.
type end struct {
	Head
	Newest int64
}

func readEnd(ctx context.Context, q db.Querier) (end, error) {
	var e end
	err := q.Get(ctx, &e, selectEnd)
	return e, err
}

// extend returns the head after e. Fields carry their lengths, so no text can
// move from one into the next.
func (h Head) extend(e Entry) Head {
	text := append(make([]byte, 0, 320), h.Link...)
	text = binary.BigEndian.AppendUint64(text, uint64(h.Seq+1))
	text = binary.BigEndian.AppendUint64(text, uint64(db.At(e.At)))
	for _, field := range [...]string{e.Site, e.Actor, e.Action, e.Subject, e.Hash, e.Detail} {
		text = append(binary.BigEndian.AppendUint32(text, uint32(len(field))), field...)
	}
	link := sha256.Sum256(text)
	return Head{Seq: h.Seq + 1, Link: link[:]}
}

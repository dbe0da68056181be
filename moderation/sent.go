package moderation

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
)

// SentHash stands for a whole submission as it was sent: every field, byte for byte. Two
// submissions are copies of each other if they share it. It is keyed, and never zero.
//
// A new post does not pay for it. It is worked out from the original, and stored when that expires.
type SentHash int64

func (n *names) sentHash(sent Fields) SentHash {
	var parts []string
	for _, f := range slices.SortedFunc(slices.Values(sent), func(a, b Field) int { return cmp.Compare(a.Name, b.Name) }) {
		if !f.Value.Empty() {
			parts = append(parts, f.Name, f.Value.Reveal())
		}
	}
	return SentHash(n.hash(parts...))
}

// SentHashes returns that of each submission. Where an earlier release let the original
// expire, the fields as shown stand in for it.
func (s *Store) SentHashes(ctx context.Context, subs ...Submission) (map[ID]SentHash, error) {
	hashes := make(map[ID]SentHash, len(subs))
	var expired []Key
	for _, sub := range subs {
		if hashes[sub.ID] = s.names.sentHash(sub.Sent()); sub.Original == nil {
			expired = append(expired, sub.Key)
		}
	}
	if len(expired) == 0 {
		return hashes, nil
	}
	var kept []struct {
		Seq  Key
		Sent SentHash
	}
	err := s.db.Select(ctx, &kept, `SELECT seq, sent FROM submissions WHERE seq = ANY($1) AND sent <> 0`, expired)
	for _, row := range kept {
		hashes[s.names.id(row.Seq)] = row.Sent
	}
	return hashes, err
}

// keepSentHashes stores those of the submissions whose originals are about to expire.
func (c *change) keepSentHashes(ctx context.Context, due db.Conditions) error {
	subs, err := c.loadWhere(ctx, "", due)
	if err != nil {
		return err
	}
	for _, sub := range subs {
		if err := c.exec(ctx, `UPDATE submissions SET sent = $1 WHERE seq = $2`, c.store.names.sentHash(sub.Original), sub.Key); err != nil {
			return err
		}
	}
	return nil
}

// EachWithHash streams the submissions whose cleaned text has that hex SHA-256, oldest first,
// each as its key and what SentHashes gives for it. It reads the whole table, since an index
// of hashes would slow every post, and keeps nothing of a row.
func (s *Store) EachWithHash(ctx context.Context, sha256 string, each func(Key, SentHash)) error {
	sum, err := hex.DecodeString(sha256)
	if err != nil {
		return ErrNotFound
	}
	var (
		key                    Key
		sent                   SentHash
		page, fields, original reader.Text
	)
	return s.db.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(&key, (*int64)(&sent), &page, &fields, &original); err != nil {
			return err
		}
		if !original.Empty() {
			sent = s.names.sentHash(decodeFields(original))
		} else if sent == 0 {
			sent = s.names.sentHash(append(decodeFields(fields), Field{FieldPage, page}))
		}
		each(key, sent)
		return nil
	}, `SELECT seq, sent, page, fields, original FROM `+s.using("")+` WHERE sha256 = $1 ORDER BY seq`, sum)
}

package broker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
)

// historyKept is how long the ids, hashes and decisions of an ended grant are kept.
const historyKept = 365 * 24 * time.Hour

const (
	wipeWritten   = `UPDATE grant_calls SET wrote = $2 WHERE family = ANY($1) AND length(wrote) > 0`
	wipeContent   = `UPDATE grant_calls SET content = $2 WHERE family = ANY($1) AND length(content) > 0`
	wipeReach     = `UPDATE grants SET reach = $2 WHERE family = ANY($1) AND id <> family AND length(reach) > 0`
	wipeProposals = `
		UPDATE proposals SET arguments = $2, result = $2, recipients = '[]', state = CASE state WHEN 'pending' THEN 'void' ELSE state END
		WHERE family = ANY($1) AND length(arguments) > 0`
)

func wipe(ctx context.Context, tx *db.Tx, families []string, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(ctx, statement, families, []byte{}); err != nil {
			return err
		}
	}
	return nil
}

// Forget is the store's hook for submissions that lose their text. Anything
// written under a grant that touched one may quote it, so all of that is erased
// and its waiting proposals are void. Derived grants lose their destinations.
// Otherwise the grants stay usable, or a visitor could end a run by withdrawing;
// what they write later is erased soon after they end.
func Forget(ctx context.Context, tx *db.Tx, erased []moderation.ID) error {
	if err := lock(ctx, tx); err != nil {
		return err
	}
	ids := stringsOf(erased)
	var families []string
	if err := tx.Select(ctx, &families, `SELECT DISTINCT family FROM (`+selectTouches+`) AS touches`, ids); err != nil || len(families) == 0 {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE grant_families SET hasten = TRUE WHERE id = ANY($1)`, families); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM suggestions WHERE submission = ANY($1)`, ids); err != nil {
		return err
	}
	return wipe(ctx, tx, families, wipeWritten, wipeReach, wipeProposals)
}

// selectUnpurged finds the families that a purge has something left to do for.
const selectUnpurged = `
	SELECT family FROM grants WHERE family = ANY($1) AND (revoked = 0 OR id <> family AND length(reach) > 0)
	UNION SELECT family FROM suggestions WHERE family = ANY($1)
	UNION SELECT family FROM grant_calls WHERE family = ANY($1) AND (length(wrote) > 0 OR length(content) > 0)
	UNION SELECT family FROM proposals WHERE family = ANY($1) AND length(arguments) > 0`

// Purge revokes the families of grants that read a subject, drops their suggestions, and erases
// all texts kept for them. Ids, hashes and decisions stay, so the subject can still be traced.
// Erase the submissions first, so that no grant becomes a reader afterwards, and say how many went.
//
// It returns how many families were not revoked before. A repeat that finds nothing to do records nothing.
func (b *Broker) Purge(ctx context.Context, actor string, subject Subject, families []string, erased int) (int, error) {
	var revoked []string
	err := b.write(ctx, func(tx *db.Tx) error {
		var unpurged []string
		if err := tx.Select(ctx, &unpurged, selectUnpurged, families); err != nil {
			return err
		}
		if erased+len(unpurged) == 0 {
			return nil
		}
		if err := tx.Select(ctx, &revoked, `SELECT DISTINCT family FROM grants WHERE family = ANY($1) AND revoked = 0`, families); err != nil {
			return err
		}
		if _, err := revoke(ctx, tx, b.stamp(), `family = ANY($2)`, families); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM suggestions WHERE family = ANY($1)`, families); err != nil {
			return err
		}
		if err := wipe(ctx, tx, families, wipeWritten, wipeReach, wipeContent, wipeProposals); err != nil {
			return err
		}
		entries := []audit.Entry{{At: b.now(), Actor: actor, Action: "purge", Subject: subject.ID, Hash: subject.Hash}}
		for _, family := range revoked {
			entries = append(entries, audit.Entry{At: b.now(), Actor: actor, Action: "grant.revoke", Subject: family, Detail: "by a purge"})
		}
		return audit.Append(ctx, tx, entries...)
	})
	if err != nil {
		return 0, err
	}
	if err := b.db.Shred(ctx); err != nil {
		return len(revoked), fmt.Errorf("%w: %w", moderation.ErrTraces, err)
	}
	return len(revoked), nil
}

const selectDue = `SELECT id FROM grant_families WHERE NOT wiped AND (ends < $1 OR hasten AND ends < $2)`

// Sweep erases the texts kept for grants that ended longer ago than retention,
// and the whole history of those that ended over a year ago, or over retention
// if that is longer. Zero retention means a year.
func (b *Broker) Sweep(ctx context.Context, retention time.Duration) error {
	retention = cmp.Or(retention, historyKept)
	before := func(d time.Duration) db.Time { return db.At(b.now().Add(-d)) }
	var due []string
	err := b.write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM grant_families WHERE ends < $1`, before(max(historyKept, retention))); err != nil {
			return err
		}
		if err := tx.Select(ctx, &due, selectDue, before(max(retention, ProposalTTL)), before(ProposalTTL)); err != nil || len(due) == 0 {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE grant_families SET wiped = TRUE WHERE id = ANY($1)`, due); err != nil {
			return err
		}
		return wipe(ctx, tx, due, wipeWritten, wipeReach, wipeContent, wipeProposals)
	})
	if err != nil || len(due) == 0 {
		return err
	}
	return b.db.Shred(ctx)
}

const selectTexts = `
	SELECT grant_id, site, at, FALSE, wrote, content FROM grant_calls WHERE length(wrote) > 0 OR length(content) > 0
	UNION ALL SELECT id, site, created, FALSE, reach, NULL FROM grants WHERE id <> family AND length(reach) > 0
	UNION ALL SELECT grant_id, site, created, TRUE, arguments, result FROM proposals WHERE length(arguments) > 0`

// EachText streams every reader text that the broker holds: drafts, reasons,
// denied arguments, delegated destinations and fronted tools' results, each with
// the id of its grant.
func EachText(ctx context.Context, q db.Querier, each func(grant, site string, created time.Time, texts ...reader.Text) error) error {
	return q.Each(ctx, func(rows *sqlx.Rows) error {
		var (
			grant, site     string
			at              db.Time
			isJSON          bool
			written, result reader.Text
		)
		if err := rows.Scan(&grant, &site, &at, &isJSON, &written, &result); err != nil {
			return err
		}
		texts := []reader.Text{written, result}
		if isJSON {
			texts = texts[1:]
			for _, argument := range argumentsIn([]byte(written.Reveal())) {
				texts = append(texts, argument.Value)
			}
		}
		return each(grant, site, at.Time(), texts...)
	}, selectTexts)
}

func stringsOf(ids []moderation.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = string(id)
	}
	return names
}

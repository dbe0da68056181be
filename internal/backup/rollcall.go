package backup

import (
	"context"
	"errors"
	"time"

	"postern/internal/db"
)

// A server keeps keys and caches in memory, so it must not outlive a restore. Before
// one, a roll call asks through the database whether any runs. That reaches replicas
// on other machines and behind pgbouncer, which no lock would.
const (
	topicCall   = "roll call"
	topicAnswer = "roll answer"

	answerTime = time.Second // in which a change reaches every process
)

// ErrServing is the error of a restore into a store that is being served.
var ErrServing = errors.New("a server is running on this store; stop it (every replica), do this again, and start it")

func bump(ctx context.Context, d *db.DB, topic string) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Bump(ctx, topic)
		return err
	})
}

// CallRoll returns ErrServing if a server is running on the store. It takes a second.
func CallRoll(ctx context.Context, d *db.DB) error {
	var keys int // every server makes some as it starts
	if err := d.Get(ctx, &keys, `SELECT count(*) FROM secrets`); err != nil {
		return err
	}
	before, err := db.Revision(ctx, d, topicAnswer)
	if err != nil {
		return err
	}
	if err := bump(ctx, d, topicCall); err != nil || keys == 0 {
		return err
	}
	for deadline := time.Now().Add(answerTime); time.Now().Before(deadline); {
		time.Sleep(answerTime / 20)
		if answers, err := db.Revision(ctx, d, topicAnswer); err != nil {
			return err
		} else if answers != before {
			return ErrServing
		}
	}
	return nil
}

// closeRoll ends the call in the restored store, which tells a late server of the restore.
func closeRoll(ctx context.Context, tx *db.Tx) error {
	_, err := tx.Exec(ctx, `DELETE FROM revisions WHERE topic = ANY($1)`, []string{topicCall, topicAnswer})
	return err
}

// Attend makes a server answer roll calls, once d is polled. Call it before reading
// any key. If the store is restored all the same, as when the server started in the
// middle of a restore, it calls replaced, which must stop the server.
func Attend(ctx context.Context, d *db.DB, replaced func()) error {
	seen := int64(-1)
	return d.Watch(ctx, topicCall, func(ctx context.Context) error {
		calls, err := db.Revision(ctx, d, topicCall)
		switch {
		case err != nil:
			return err
		case calls < seen:
			replaced()
		case seen >= 0:
			if err := bump(ctx, d, topicAnswer); err != nil {
				return err
			}
		}
		seen = calls
		return nil
	})
}

package db

import (
	"context"
	"os"
	"time"

	"github.com/jmoiron/sqlx"
)

func (s *sqlite) scrub(ctx context.Context) error {
	if log, err := os.Stat(s.path + "-wal"); err == nil && log.Size() == 0 {
		return nil
	}
	// Every writer waits while a checkpoint waits for a reader, so this connection is impatient.
	conn, err := sqlx.Open("sqlite", fileURL(s.path, "mode=rw&_pragma=busy_timeout(20)"))
	if err != nil {
		return err
	}
	defer conn.Close()
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		emptied, err := s.emptyLog(ctx, conn)
		if err != nil && !Busy(err) {
			return err
		}
		if emptied {
			break
		}
	}
	return nil
}

// checkpoint is what SQLite reports of one.
type checkpoint struct{ Busy, Log, Checkpointed int }

func (s *sqlite) emptyLog(ctx context.Context, conn *sqlx.DB) (bool, error) {
	var pages checkpoint
	// This does most of the copying while writers go on, and shows whether a reader is in the way.
	if err := conn.GetContext(ctx, &pages, "PRAGMA wal_checkpoint(PASSIVE)"); err != nil {
		return false, err
	}
	if pages.Busy != 0 || pages.Checkpointed < pages.Log {
		return false, nil
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	err := conn.GetContext(ctx, &pages, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err == nil && pages.Busy == 0, err
}

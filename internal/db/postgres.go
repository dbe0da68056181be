package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

const postgresConnections = 12

type postgres struct {
	db   *sqlx.DB
	link *link
}

func openPostgres(ctx context.Context, options Options) (engine, error) {
	config, err := pq.NewConfig(options.URL)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		return nil, malformed.Err // the whole error would print the password
	}
	if err != nil {
		return nil, err
	}
	// One round trip a query, which pgbouncer's transaction mode needs.
	config.BinaryParameters = true
	patience := cmp.Or(options.Patience, 2*time.Minute)
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	p := &postgres{link: &link{Connector: connector}}
	p.db = sqlx.NewDb(sql.OpenDB(p.link), "postgres")
	connector.Dialer(impatientDialer{patience: patience, onSilence: func() { p.link.doubt(p.dropIdle) }})
	p.db.SetMaxOpenConns(postgresConnections)
	p.db.SetMaxIdleConns(postgresConnections)
	if err := p.db.PingContext(ctx); err != nil {
		if errors.Is(err, pq.ErrSSLNotSupported) {
			err = fmt.Errorf("%w; on a link that you trust, add ?sslmode=disable to --database-url", err)
		}
		return nil, errors.Join(err, p.db.Close())
	}
	return p, nil
}

// dropIdle empties the pool: when one link has gone silent, each of the others
// would cost a caller the same wait.
func (p *postgres) dropIdle() {
	p.db.SetMaxIdleConns(0)
	p.db.SetMaxIdleConns(postgresConnections)
}

func (p *postgres) pool() *sqlx.DB              { return p.db }
func (p *postgres) close() error                { return p.db.Close() }
func (p *postgres) scrub(context.Context) error { return nil }

func (p *postgres) target(_ context.Context, query string, args []any) (statement, []any, error) {
	return unprepared{p.db, query}, encodeLists(args, arrayList), nil
}

func (p *postgres) begin(ctx context.Context, readOnly bool) (transaction, error) {
	options := sql.TxOptions{Isolation: sql.LevelReadCommitted}
	if readOnly {
		options = sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	tx, err := p.db.BeginTxx(ctx, &options)
	return postgresTx{plainTx{tx}}, err
}

// exclusively holds a transaction's lock, because a session's lock does not
// survive pgbouncer.
func (p *postgres) exclusively(ctx context.Context, fn func() error) error {
	tx, err := p.db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer plainTx{tx}.rollback()
	if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil { // fn may take minutes
		return err
	}
	for {
		var held bool
		if err := tx.GetContext(ctx, &held, `SELECT pg_try_advisory_xact_lock($1)`, LockKey("schema")); err != nil {
			return err
		}
		if held {
			return fn()
		}
		time.Sleep(20 * time.Millisecond) // a blocking wait would look like a silent link
	}
}

// plainTx is a transaction that database/sql runs.
type plainTx struct{ *sqlx.Tx }

func (tx plainTx) commit() error { return tx.Commit() }
func (tx plainTx) rollback()     { _ = tx.Rollback() }

func (plainTx) lock(context.Context, []int64, time.Duration) error { return nil }

// rowsPerInsert stays far below the protocol's 65,535 parameters.
func (plainTx) rowsPerInsert(columns int) int { return max(1, 8000/columns) }

func (plainTx) placeholder(text []byte, n int) []byte {
	return strconv.AppendInt(append(text, '$'), int64(n), 10)
}

type postgresTx struct{ plainTx }

func (tx postgresTx) target(_ context.Context, query string, args []any) (statement, []any, error) {
	return unprepared{tx.Tx, query}, encodeLists(args, arrayList), nil
}

// The time-out frees the locks of a replica that was cut off while holding them.
const lockKeys = `
	SELECT set_config('idle_in_transaction_session_timeout', $2, true), count(pg_advisory_xact_lock(key))
	FROM unnest(CAST($1 AS BIGINT[])) AS key`

func (tx postgresTx) lock(ctx context.Context, sorted []int64, idle time.Duration) error {
	_, err := tx.ExecContext(ctx, lockKeys, pq.Array(sorted), strconv.FormatInt(idle.Milliseconds(), 10))
	return err
}

func arrayList(list any) any { return pq.Array(list) }

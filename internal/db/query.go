package db

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"
)

// Querier reads rows, from a DB or inside a Tx.
type Querier interface {
	Get(ctx context.Context, dest any, query string, args ...any) error
	Select(ctx context.Context, dest any, query string, args ...any) error
	Each(ctx context.Context, each func(*sqlx.Rows) error, query string, args ...any) error
}

// runner sends a query in the shared dialect to one database.
type runner interface {
	target(ctx context.Context, query string, args []any) (statement, []any, error)
}

// statement is the part of sqlx.Stmt that both engines offer.
type statement interface {
	GetContext(ctx context.Context, dest any, args ...any) error
	SelectContext(ctx context.Context, dest any, args ...any) error
	QueryxContext(ctx context.Context, args ...any) (*sqlx.Rows, error)
	ExecContext(ctx context.Context, args ...any) (sql.Result, error)
}

type session interface {
	sqlx.QueryerContext
	sqlx.ExecerContext
}

// unprepared is a statement that is parsed each time it runs.
type unprepared struct {
	on    session
	query string
}

func (u unprepared) GetContext(ctx context.Context, dest any, args ...any) error {
	return sqlx.GetContext(ctx, u.on, dest, u.query, args...)
}

func (u unprepared) SelectContext(ctx context.Context, dest any, args ...any) error {
	return sqlx.SelectContext(ctx, u.on, dest, u.query, args...)
}

func (u unprepared) QueryxContext(ctx context.Context, args ...any) (*sqlx.Rows, error) {
	return u.on.QueryxContext(ctx, u.query, args...)
}

func (u unprepared) ExecContext(ctx context.Context, args ...any) (sql.Result, error) {
	return u.on.ExecContext(ctx, u.query, args...)
}

type reads struct {
	runner runner
	store  bool // they are the store's own, outside a transaction
}

func (r reads) wrap(err error) error {
	err = wrap(err)
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.inStore = r.store
	}
	return err
}

// Get scans one row into dest, or returns sql.ErrNoRows.
func (r reads) Get(ctx context.Context, dest any, query string, args ...any) error {
	s, args, err := r.runner.target(ctx, query, args)
	if err != nil {
		return r.wrap(err)
	}
	return r.wrap(s.GetContext(ctx, dest, args...))
}

// Select scans every row into the slice that dest points to.
func (r reads) Select(ctx context.Context, dest any, query string, args ...any) error {
	s, args, err := r.runner.target(ctx, query, args)
	if err != nil {
		return r.wrap(err)
	}
	return r.wrap(s.SelectContext(ctx, dest, args...))
}

// Each streams the rows, and stops at the first error from each. Inside a
// transaction, each must not run another query.
func (r reads) Each(ctx context.Context, each func(*sqlx.Rows) error, query string, args ...any) error {
	s, args, err := r.runner.target(ctx, query, args)
	if err != nil {
		return r.wrap(err)
	}
	rows, err := s.QueryxContext(ctx, args...)
	if err != nil {
		return r.wrap(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return r.wrap(rows.Err())
}

// encodeLists returns args with each list replaced by what encode makes of it.
func encodeLists(args []any, encode func(list any) any) []any {
	copied := false
	for i, arg := range args {
		switch arg.(type) {
		case []int64, []string:
			if !copied {
				args, copied = append([]any(nil), args...), true
			}
			args[i] = encode(arg)
		}
	}
	return args
}

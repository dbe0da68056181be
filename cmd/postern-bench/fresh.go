package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// onFresh runs the work on a new server with the default settings and an empty store,
// on SQLite and then on PostgreSQL, if one was given. It removes each store afterwards.
func (b *bench) onFresh(ctx context.Context, work func(*target) error) error {
	if err := b.onFreshStore(ctx, "SQLite", "", work); err != nil || b.DatabaseURL == "" {
		return err
	}
	address, err := url.Parse(b.DatabaseURL)
	if err != nil {
		return errors.New("--database-url is not a URL")
	}
	cluster, err := sql.Open("postgres", b.DatabaseURL)
	if err != nil {
		return err
	}
	defer cluster.Close()
	name := "postern_bench_" + strings.ToLower(rand.Text())
	if _, err := cluster.ExecContext(ctx, `CREATE DATABASE `+name); err != nil {
		return fmt.Errorf("make a database beside that of --database-url: %w", err)
	}
	address.Path = "/" + name
	err = b.onFreshStore(ctx, "PostgreSQL", address.String(), work)
	_, dropErr := cluster.ExecContext(context.WithoutCancel(ctx), `DROP DATABASE `+name+` WITH (FORCE)`)
	return errors.Join(err, dropErr)
}

func (b *bench) onFreshStore(ctx context.Context, name, databaseURL string, work func(*target) error) error {
	dir, err := os.MkdirTemp(b.scratch, "store")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t, err := b.serve(ctx, name, &postern{binary: b.Postern, dir: dir, databaseURL: databaseURL})
	if err != nil {
		return err
	}
	defer t.own.stop()
	if err := work(t); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

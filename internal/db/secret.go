package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
)

const (
	selectSecret = `SELECT value FROM secrets WHERE name = $1`
	insertSecret = `INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`
)

// Secret returns the installation's 32 random bytes of that name, making them on
// first use. Every process gets the same ones. Do not call it inside Write.
func (d *DB) Secret(ctx context.Context, name string) ([]byte, error) {
	var value []byte
	if err := d.Get(ctx, &value, selectSecret, name); !errors.Is(err, sql.ErrNoRows) {
		return value, err
	}
	fresh := make([]byte, 32)
	rand.Read(fresh)
	err := d.Write(ctx, func(tx *Tx) error {
		if _, err := tx.Exec(ctx, insertSecret, name, fresh); err != nil {
			return err
		}
		return tx.Get(ctx, &value, selectSecret, name)
	})
	return value, err
}

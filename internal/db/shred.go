package db

import (
	"context"
	"database/sql"
	"encoding/binary"
	"slices"

	"github.com/jmoiron/sqlx"
)

// Shred is Scrub, after clearing the copies of rows that SQLite leaves in the unused part of a
// page when it moves them. Its secure_delete misses those, so about one erased row in a thousand
// would stay readable. Shred reads the whole file, and writers go on meanwhile.
func (d *DB) Shred(ctx context.Context) error {
	if d.Postgres() {
		return nil
	}
	var soiled []int64
	err := d.Each(ctx, func(rows *sqlx.Rows) error {
		var number int64
		var page sql.RawBytes
		if err := rows.Scan(&number, &page); err != nil {
			return err
		}
		if holdsCells(unusedPart(page)) {
			soiled = append(soiled, number)
		}
		return nil
	}, `SELECT pgno, data FROM sqlite_dbpage WHERE (SELECT page_count < $1 AND auto_vacuum = 0 FROM pragma_page_count, pragma_auto_vacuum)`, mostPages)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(soiled, 250) {
		if err := d.WriteAndRest(ctx, func(tx *Tx) error { return clearUnused(ctx, tx, part) }); err != nil {
			return err
		}
	}
	return d.Scrub(ctx)
}

// clearUnused reads each page again, since it may have changed.
func clearUnused(ctx context.Context, tx *Tx, numbers []int64) error {
	for _, number := range numbers {
		var pages [][]byte // none if the file has shrunk
		if err := tx.Select(ctx, &pages, `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number); err != nil {
			return err
		}
		for _, page := range pages {
			clear(unusedPart(page))
			if _, err := tx.Exec(ctx, `UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, number); err != nil {
				return err
			}
		}
	}
	return nil
}

// The first byte of a page that can hold values, in SQLite's file format. Without auto_vacuum,
// a page that belongs to no tree starts with the number of another one, and so with none of
// these while there are fewer than mostPages: 128 GiB.
const (
	indexInterior = 0x02
	indexLeaf     = 0x0a
	tableLeaf     = 0x0d
	mostPages     = indexInterior << 24
)

// holdsCells reports whether an unused part has more than zeros and old cell pointers, as most
// have. A pointer is an offset within 4 KiB, and two bytes of any text make a larger number.
func holdsCells(unused []byte) bool {
	for len(unused) >= 2 && binary.BigEndian.Uint16(unused) < 4096 {
		unused = unused[2:]
	}
	return len(unused) >= 2
}

// unusedPart returns what lies between such a page's cell pointers and its cells, and nothing for another page.
func unusedPart(page []byte) []byte {
	header := 8
	switch page[0] {
	case tableLeaf, indexLeaf:
	case indexInterior:
		header = 12
	default:
		return nil
	}
	start, end := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}

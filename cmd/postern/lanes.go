package main

import (
	"runtime"

	"postern/internal/db"
	"postern/internal/web"
)

// maxPostgresReads leaves half of the pool's connections to posts and the console.
const maxPostgresReads = 6

// newLanes bounds the work that strangers' reads cause together, to leave half of the
// cores to posts and cached pages. A query is computing on SQLite, and shares that lane.
// On PostgreSQL it mostly waits, and has a wider one.
func newLanes(d *db.DB) (computing, reading *web.Lane) {
	cores := runtime.GOMAXPROCS(0)
	computing = web.NewLane(cores / 2)
	if d.Postgres() {
		return computing, web.NewLane(min(cores, maxPostgresReads))
	}
	return computing, computing
}

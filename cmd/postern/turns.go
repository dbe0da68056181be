package main

import (
	"runtime"

	"postern/internal/db"
	"postern/internal/web"
)

// maxPostgresReads leaves half of the pool's connections to posts and the console.
const maxPostgresReads = 6

// halfOfTheCores returns turns that leave the other half to posts and cached pages.
func halfOfTheCores() *web.Turns { return web.NewTurns(runtime.GOMAXPROCS(0) / 2) }

// visitorTurns bounds the work that visitors' reads cause together. A query is computing
// on SQLite, and takes the same turns. On PostgreSQL it mostly waits, so more run at once.
func visitorTurns(d *db.DB) (computing, reading *web.Turns) {
	computing = halfOfTheCores()
	if d.Postgres() {
		return computing, web.NewTurns(min(runtime.GOMAXPROCS(0), maxPostgresReads))
	}
	return computing, computing
}

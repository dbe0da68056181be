package main

import (
	"runtime"

	"postern/internal/db"
	"postern/internal/web"
)

// maxPostgresReads leaves half of the pool's connections to posts and the console.
const maxPostgresReads = 6

// halfOfTheCores returns a lane that leaves the other half to posts and cached pages.
func halfOfTheCores() *web.Lane { return web.NewLane(runtime.GOMAXPROCS(0) / 2) }

// visitorLanes bounds the work that visitors' reads cause together. A query is computing
// on SQLite, and shares that lane. On PostgreSQL it mostly waits, and has a wider one.
func visitorLanes(d *db.DB) (computing, reading *web.Lane) {
	computing = halfOfTheCores()
	if d.Postgres() {
		return computing, web.NewLane(min(runtime.GOMAXPROCS(0), maxPostgresReads))
	}
	return computing, computing
}

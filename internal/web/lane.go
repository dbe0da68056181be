package web

import (
	"context"
	"time"
)

// LanePatience is the longest that a request waits for its turn.
const LanePatience = 5 * time.Second

// Lane bounds how many requests do some costly work at once, and so how much of the
// machine they take together, from however many addresses. The others wait in order.
type Lane struct{ running chan struct{} }

// NewLane lets that many run at once, and at least one.
func NewLane(width int) *Lane { return &Lane{make(chan struct{}, max(width, 1))} }

// Run calls work when its turn comes, or returns ErrRateLimited if that takes too long.
func (l *Lane) Run(ctx context.Context, work func() error) error {
	select {
	case l.running <- struct{}{}:
		defer func() { <-l.running }()
		return work()
	case <-time.After(LanePatience):
		return ErrRateLimited.After(LanePatience)
	case <-ctx.Done():
		return ctx.Err()
	}
}

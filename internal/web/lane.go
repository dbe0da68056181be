package web

import (
	"context"
	"sync/atomic"
	"time"
)

// LanePatience is the longest that a request waits for its turn.
const LanePatience = 5 * time.Second

// Lane bounds how many requests do some costly work at once, and so how much of the
// machine they take together, from however many addresses. The others wait in order.
type Lane struct {
	running   chan struct{}
	succeeded atomic.Int64 // when work last ended without an error, in Unix nanoseconds
}

// NewLane lets that many run at once, and at least one.
func NewLane(width int) *Lane { return &Lane{running: make(chan struct{}, max(width, 1))} }

// Run calls work when its turn comes. If that takes too long it returns ErrRateLimited,
// or ErrUnavailable if the cause is no crowd but work that hangs, as on a silent database.
func (l *Lane) Run(ctx context.Context, work func() error) error {
	select {
	case l.running <- struct{}{}:
		defer func() { <-l.running }()
	case <-time.After(LanePatience):
		if time.Since(time.Unix(0, l.succeeded.Load())) > LanePatience/2 {
			return ErrUnavailable
		}
		return ErrRateLimited.After(LanePatience)
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := work(); err != nil {
		return err
	}
	l.succeeded.Store(time.Now().UnixNano())
	return nil
}

package web

import (
	"context"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// patience is the longest that a request waits for its turn.
const patience = 5 * time.Second

// ErrBusy is the answer to a request whose turn did not come.
var ErrBusy = Refuse(http.StatusServiceUnavailable, "busy", "The server is too busy just now. Try again shortly.").After(patience)

// Turns bounds how many requests do some costly work at once, and so how much of the machine
// they take together. Networks take turns: a request waits behind only a few of each other
// IPv4 address or /48, however many that has sent.
type Turns struct {
	running chan struct{}

	mu       sync.Mutex
	networks map[netip.Prefix]*waiting
}

// waiting is one network's requests. Only those that are next wait among the other networks'.
type waiting struct {
	next     chan struct{}
	requests int
}

// NewTurns lets that many run at once, and at least one.
func NewTurns(atOnce int) *Turns {
	return &Turns{running: make(chan struct{}, max(atOnce, 1)), networks: map[netip.Prefix]*waiting{}}
}

// Run calls work when its turn comes, or returns ErrBusy.
func (t *Turns) Run(ctx context.Context, from Client, work func() error) error {
	network, late := from.WideNetwork(), time.After(patience)
	own := t.join(network)
	defer t.leave(network, own)
	for _, stage := range [...]chan struct{}{own.next, t.running} {
		select {
		case stage <- struct{}{}:
			defer func() { <-stage }()
		case <-late:
			return ErrBusy
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return work()
}

func (t *Turns) join(network netip.Prefix) *waiting {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.networks[network] == nil {
		t.networks[network] = &waiting{next: make(chan struct{}, cap(t.running))}
	}
	t.networks[network].requests++
	return t.networks[network]
}

func (t *Turns) leave(network netip.Prefix, own *waiting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if own.requests--; own.requests == 0 {
		delete(t.networks, network)
	}
}

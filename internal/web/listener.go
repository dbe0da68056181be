package web

import (
	"cmp"
	"errors"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// These bound the memory that clients can tie up. An open connection takes about
// 40 KiB, and as much again as its largest request.
const (
	maxConnections = 2500
	smallRequest   = 4 << 10
	maxHeld        = 16 << 20    // by all requests, beyond smallRequest each, and by large answers on their way
	maxAnswer      = maxHeld / 4 // the most that one answer counts for
	crowd          = 768         // open connections, beyond which none keeps its buffers between requests
)

// listener always takes a new connection. When short of room it closes those that
// have kept it waiting longest, so idle and dripping clients crowd out only each other.
type listener struct {
	net.Listener
	close func() error

	open, held, dropped atomic.Int64

	mu    sync.Mutex
	conns map[*conn]struct{}
}

func newListener(inner net.Listener) *listener {
	return &listener{Listener: inner, close: sync.OnceValue(inner.Close), conns: map[*conn]struct{}{}}
}

func (l *listener) Close() error { return l.close() }

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	for errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) { // would end the server
		l.mu.Lock()
		l.shed(anyConn)
		l.mu.Unlock()
		time.Sleep(5 * time.Millisecond)
		inner, err = l.Listener.Accept()
	}
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, listener: l}
	c.since.Store(time.Now().UnixNano())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[c] = struct{}{}
	if l.open.Add(1) > maxConnections {
		l.shed(anyConn)
	}
	return c, nil
}

// shed closes the oldest eighth of the chosen connections that wait on their
// client, and reports whether there were any. One whose request is being handled
// is never closed. It needs l.mu.
func (l *listener) shed(chosen func(*conn) bool) bool {
	type waiter struct {
		*conn
		from int64
	}
	var waiters []waiter
	for c := range l.conns {
		if c.waiting.Load() && chosen(c) {
			waiters = append(waiters, waiter{c, c.since.Load()})
		}
	}
	slices.SortFunc(waiters, func(a, b waiter) int { return cmp.Compare(a.from, b.from) })
	for _, w := range waiters[:(len(waiters)+7)/8] {
		l.forget(w.conn)
		l.dropped.Add(1)
		_ = w.Conn.Close()
	}
	return len(waiters) > 0
}

func anyConn(*conn) bool { return true }

func holder(c *conn) bool { return c.held.Load() > 0 }

// forget needs l.mu.
func (l *listener) forget(c *conn) {
	if held := c.held.Swap(gone); held != gone {
		delete(l.conns, c)
		l.open.Add(-1)
		l.held.Add(-held)
	}
}

// makeRoom brings what connections hold back under the limit.
func (l *listener) makeRoom() {
	if l.held.Load() <= maxHeld {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held.Load() > maxHeld {
		if !l.shed(holder) {
			return
		}
	}
}

// gone is what a closed connection holds, so that nothing more is charged to it.
const gone = math.MaxInt64

type conn struct {
	net.Conn
	listener *listener

	since   atomic.Int64 // when it was accepted or last answered
	request int64        // bytes read since then
	held    atomic.Int64 // its share of listener.held
	waiting atomic.Bool  // in Read or Write
	shared  bool         // the present answer takes no memory of its own
}

// Read makes room before it returns, because fasthttp then allocates a body's
// whole declared length. The next Read is given that buffer, and charges for it.
func (c *conn) Read(p []byte) (int, error) {
	if len(p) > readBuffer {
		c.hold(c.request + int64(len(p)))
	}
	c.waiting.Store(true)
	n, err := c.Conn.Read(p)
	c.request += int64(n)
	c.hold(c.request)
	c.listener.makeRoom()
	c.waiting.Store(false)
	if c.held.Load() == gone {
		return 0, net.ErrClosed
	}
	return n, err
}

// hold charges a connection for its largest request, whose buffers it may keep.
func (c *conn) hold(request int64) {
	if held, size := c.held.Load(), request-smallRequest; size > held && c.held.CompareAndSwap(held, size) {
		c.listener.held.Add(size - held)
	}
}

// release takes back what was charged beyond held.
func (c *conn) release(held int64) {
	if now := c.held.Load(); now != gone && c.held.CompareAndSwap(now, held) {
		c.listener.held.Add(held - now)
	}
}

// Write charges for a large answer until the client has taken it, so that clients
// which read nothing cannot each tie one up.
func (c *conn) Write(p []byte) (int, error) {
	c.request = 0
	c.since.Store(time.Now().UnixNano())
	if len(p) > readBuffer && !c.shared {
		defer c.release(c.held.Load())
		c.hold(min(int64(len(p)), maxAnswer))
		c.listener.makeRoom()
	}
	c.waiting.Store(true)
	defer c.waiting.Store(false)
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.listener.mu.Lock()
	c.listener.forget(c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}

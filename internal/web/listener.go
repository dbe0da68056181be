package web

import (
	"cmp"
	"errors"
	"net"
	"runtime/debug"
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
	maxHeld        = 8 << 20 // by all requests, beyond smallRequest each

	// In a crowd, memory counts for more than speed. The heap is then mostly
	// buffers, and would grow to twice their size between collections.
	crowd          = 768
	crowdGCPercent = 25
)

// listener always takes a new connection. When short of room it closes those that
// have kept it waiting longest, so idle and dripping clients crowd out only each other.
type listener struct {
	net.Listener
	close func() error

	open, held, dropped atomic.Int64

	mu    sync.Mutex
	conns map[*conn]struct{}
	relax func() // set during a crowd; restores the collector's pace
}

func newListener(inner net.Listener) *listener {
	return &listener{Listener: inner, close: sync.OnceValue(inner.Close), conns: map[*conn]struct{}{}}
}

func (l *listener) Close() error { return l.close() }

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	for errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) { // would end the server
		l.shed(anyConn)
		time.Sleep(5 * time.Millisecond)
		inner, err = l.Listener.Accept()
	}
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, listener: l}
	c.since.Store(time.Now().UnixNano())
	l.mu.Lock()
	l.conns[c] = struct{}{}
	if len(l.conns) > crowd && l.relax == nil {
		usual := debug.SetGCPercent(crowdGCPercent)
		l.relax = func() { debug.SetGCPercent(usual) }
	}
	l.mu.Unlock()
	if l.open.Add(1) > maxConnections {
		l.shed(anyConn)
	}
	return c, nil
}

// shed closes the oldest eighth of the chosen connections that wait on their
// client. One whose request is being handled is never closed.
func (l *listener) shed(chosen func(*conn) bool) {
	type waiter struct {
		*conn
		from int64
	}
	l.mu.Lock()
	defer l.mu.Unlock()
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
}

func anyConn(*conn) bool { return true }

// forget needs l.mu.
func (l *listener) forget(c *conn) {
	if _, known := l.conns[c]; known {
		delete(l.conns, c)
		l.open.Add(-1)
		l.held.Add(-c.held)
	}
	if len(l.conns) < crowd/8 && l.relax != nil {
		l.relax()
		l.relax = nil
	}
}

type conn struct {
	net.Conn
	listener *listener

	since   atomic.Int64 // when it was accepted or last answered
	waiting atomic.Bool  // in Read or Write
	request int64        // bytes read since then
	held    int64        // written under listener.mu, by the connection's goroutine
}

func (c *conn) Read(p []byte) (int, error) {
	if len(p) > readBuffer { // the buffer of a body, made to its declared length
		c.hold(c.request + int64(len(p)))
	}
	c.waiting.Store(true)
	n, err := c.Conn.Read(p)
	c.waiting.Store(false)
	c.request += int64(n)
	c.hold(c.request)
	return n, err
}

// hold charges a connection for its largest request, whose buffer it keeps.
func (c *conn) hold(request int64) {
	l, size := c.listener, request-smallRequest
	if size <= c.held {
		return
	}
	l.mu.Lock()
	if _, known := l.conns[c]; known {
		l.held.Add(size - c.held)
	}
	c.held = size
	l.mu.Unlock()
	if l.held.Load() > maxHeld {
		l.shed(func(c *conn) bool { return c.held > 0 })
	}
}

func (c *conn) Write(p []byte) (int, error) {
	c.request = 0
	c.since.Store(time.Now().UnixNano())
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

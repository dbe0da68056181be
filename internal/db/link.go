package db

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// answerTime is how long a PostgreSQL that is well takes to accept a connection.
const answerTime = time.Second

var errSilent = errors.New("PostgreSQL has stopped answering")

// link makes the connections to PostgreSQL. Once one has gone silent, a single
// probe waits for the server and all other callers fail at once.
type link struct {
	driver.Connector
	outage atomic.Pointer[outage]
	closed atomic.Bool
}

type outage struct {
	since time.Time
	over  chan struct{}
}

func (l *link) Connect(ctx context.Context) (driver.Conn, error) {
	if o := l.outage.Load(); o != nil {
		select {
		case <-o.over: // it was only a slow query
		case <-time.After(time.Until(o.since.Add(answerTime))):
			return nil, errSilent
		}
	}
	return l.Connector.Connect(ctx)
}

// Close is called by database/sql.
func (l *link) Close() error {
	l.closed.Store(true)
	return nil
}

// doubt begins an outage, unless one is on, and ends it when the server accepts
// or refuses a connection.
func (l *link) doubt(begun func()) {
	o := &outage{time.Now(), make(chan struct{})}
	if !l.outage.CompareAndSwap(nil, o) {
		return
	}
	defer close(o.over)
	defer l.outage.Store(nil)
	begun()
	for !l.closed.Load() {
		conn, err := l.Connector.Connect(context.Background())
		if err == nil {
			_ = conn.Close()
		}
		if !timedOut(err) {
			return
		}
	}
}

func timedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// impatientDialer puts a deadline on every read and write, because lib/pq
// ignores a context while it waits on a silent link.
type impatientDialer struct {
	patience  time.Duration
	onSilence func()
}

func (d impatientDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, d.patience)
}

func (d impatientDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if timedOut(err) {
		go d.onSilence()
	}
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, d}, nil
}

type impatientConn struct {
	net.Conn
	impatientDialer
}

func (c impatientConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(p)
	if timedOut(err) {
		_ = c.Close() // the rollback that follows must not wait again
		go c.onSilence()
	}
	return n, err
}

func (c impatientConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

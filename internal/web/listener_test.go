package web

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener whose connections have no buffers. It keeps the clients' ends.
type pipes struct {
	net.Listener
	clients []net.Conn
}

func (p *pipes) Accept() (net.Conn, error) {
	server, client := net.Pipe()
	p.clients = append(p.clients, client)
	return server, nil
}

func TestAnswersThatNobodyReadsAreCutButSharedOnesAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner, answer := &pipes{}, make([]byte, 1<<20)
		l := newListener(inner)
		for i := range 100 {
			accepted, _ := l.Accept()
			accepted.(*conn).shared = i == 0
			go func() { _, _ = accepted.Write(answer) }()
			time.Sleep(time.Millisecond)
		}
		if open := l.open.Load(); open > 1+maxHeld>>20 {
			t.Errorf("%d answers are held", open)
		}
		for i, client := range inner.clients {
			_, err := io.ReadFull(client, make([]byte, len(answer)))
			if (i == 0 || i == 99) && err != nil {
				t.Errorf("answer %d was cut: %v", i, err)
			}
		}
		if synctest.Wait(); l.held.Load() != 0 {
			t.Errorf("%d bytes are still charged", l.held.Load())
		}
	})
}

// Package progress shows how far a long job has come. On a terminal it draws a
// bar that clears itself; elsewhere it prints a plain line now and then, so a
// short job prints nothing. It shows its label and numbers, never data.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	redrawEvery = 100 * time.Millisecond
	lineEvery   = 10 * time.Second
	cells       = 24
)

// Bar is the progress of one step. It is safe for concurrent use, and a nil Bar
// shows nothing.
type Bar struct {
	label         string
	total         int64
	done          atomic.Int64
	stop, stopped chan struct{}
}

// Start shows a step on w until Stop. Total is in any unit, or 0 when unknown.
// A nil w gives a nil Bar.
func Start(w io.Writer, label string, total int64) *Bar {
	if w == nil {
		return nil
	}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return start(w, label, total, true, redrawEvery)
	}
	return start(w, label, total, false, lineEvery)
}

func start(w io.Writer, label string, total int64, terminal bool, every time.Duration) *Bar {
	b := &Bar{label: label, total: total, stop: make(chan struct{}), stopped: make(chan struct{})}
	go b.show(w, terminal, every)
	return b
}

// Add counts n more units as done.
func (b *Bar) Add(n int64) {
	if b != nil {
		b.done.Add(n)
	}
}

// Write counts len(p) units, so that io.TeeReader(file, bar) measures reading.
func (b *Bar) Write(p []byte) (int, error) {
	b.Add(int64(len(p)))
	return len(p), nil
}

// Stop removes the bar. Call it once, before printing anything else.
func (b *Bar) Stop() {
	if b != nil {
		close(b.stop)
		<-b.stopped
	}
}

func (b *Bar) show(w io.Writer, terminal bool, every time.Duration) {
	defer close(b.stopped)
	tick := time.NewTicker(every)
	defer tick.Stop()
	drawn := 0
	for {
		select {
		case <-b.stop:
			if drawn > 0 {
				fmt.Fprintf(w, "\r%*s\r", drawn, "")
			}
			return
		case <-tick.C:
			if line := b.line(terminal); terminal {
				drawn = len(line)
				fmt.Fprint(w, "\r", line)
			} else {
				fmt.Fprintln(w, line)
			}
		}
	}
}

func (b *Bar) line(terminal bool) string {
	done := b.done.Load()
	if b.total <= 0 && done == 0 {
		return b.label + "..."
	}
	if b.total <= 0 {
		return fmt.Sprintf("%s: %d", b.label, done)
	}
	share := min(float64(done)/float64(b.total), 1)
	if !terminal {
		return fmt.Sprintf("%s: %d%%", b.label, int(share*100))
	}
	return fmt.Sprintf("%s [%-*s] %3d%%", b.label, cells, strings.Repeat("=", int(share*cells)), int(share*100))
}

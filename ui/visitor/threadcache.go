package visitor

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/moderation"
)

// A thread page is a shell, which all threads of a view share, around a middle.
// Middles are kept deflated, and those read often by clients without gzip are
// kept inflated too. Empty threads, which anyone can invent, are kept apart, so
// that they cannot push out the others. The caches hold 48 MiB at most.
const (
	shellBytes    = 1 << 20
	middleBytes   = 36 << 20 // 10,000 threads of ten comments
	emptyBytes    = 8 << 20
	inflatedBytes = 3 << 20

	// inflationsToKeep is how often a middle is inflated before the result is kept.
	inflationsToKeep = 32
)

type shell struct{ top, end piece }

type middleKey struct {
	thread moderation.ThreadKey
	view   view
	from   moderation.ID
}

type middle struct {
	seal       // of the whole page
	deflated   []byte
	size       int  // inflated
	ends       bool // it has no form, and closes the page itself
	generation uint32
	inflations atomic.Uint32
}

func (s *shell) endOf(m *middle) piece {
	if m.ends {
		return piece{}
	}
	return s.end
}

func (p *Pages) shell(v view) (*shell, error) {
	if s, ok := p.shells.get(v); ok {
		return s, nil
	}
	top, err := render("top", p.frame(v))
	if err != nil {
		return nil, err
	}
	end, err := render("thread-end", formPage{frame: p.frame(v)})
	if err != nil {
		return nil, err
	}
	s := &shell{newPiece(top), newPiece(end)}
	p.shells.put(v, s, cap(top)+cap(end)+cap(s.top.deflated)+cap(s.end.deflated))
	return s, nil
}

// middle needs the store only if the thread has changed since it was last read.
// Requests that miss together share one query.
func (p *Pages) middle(ctx context.Context, s *shell, address reader.Text, key middleKey) (*middle, error) {
	generation := p.generations.of(key.thread)
	if m, ok := p.middles.get(key); ok && m.generation == generation {
		return m, nil
	}
	if m, ok := p.empties.get(key); ok && m.generation == generation {
		return m, nil
	}
	filled, err, _ := p.filling.Do(fmt.Sprint(key.thread, key.view.lang.Tag, key.view.look, key.from, generation), func() (any, error) {
		t, err := p.read(ctx, key.view.site.Name, address, key.from)
		if err != nil {
			return nil, err
		}
		html, err := p.renderThread(key.view, address, t)
		if err != nil {
			return nil, err
		}
		m := &middle{deflated: deflate(html), size: len(html), ends: t.Locked, generation: generation}
		m.seal = sealOf(s.top.plain, html, s.endOf(m).plain)
		if t.Comments == 0 {
			p.empties.put(key, m, cap(m.deflated))
		} else {
			p.middles.put(key, m, cap(m.deflated))
		}
		return m, nil
	})
	m, _ := filled.(*middle)
	return m, err
}

func (p *Pages) splice(c *fiber.Ctx, s *shell, m *middle) error {
	if m.revalidate(c) {
		return nil
	}
	if acceptsGzip(c) {
		m.sendGzip(c, s.top.deflated, m.deflated, s.endOf(m).deflated)
		return nil
	}
	if html, ok := p.inflated.get(m); ok {
		sendParts(c, s.top.plain, html, s.endOf(m).plain)
		return nil
	}
	return inflate(m.deflated, m.size, func(html []byte) {
		sendParts(c, s.top.plain, html, s.endOf(m).plain)
		if m.inflations.Add(1)%inflationsToKeep == 0 {
			kept := bytes.Clone(html)
			p.inflated.put(m, kept, cap(kept)+cap(m.deflated))
		}
	})
}

package main

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// wholeList finds the pick of a list's box "All N in this list".
const wholeList = `(?s)id="everything".*?value="([^"]+)"`

// moderator works in the console as a browser without scripts does, and times each step.
type moderator struct {
	server *postern
	page   string // the last one
	err    error  // the first failure; later steps do nothing
}

// measureDecisions times what a moderator does besides listing, up to the page that answers.
func (b *bench) measureDecisions(ctx context.Context, t *target) error {
	m := &moderator{server: t.own}
	printHead(fmt.Sprintf("Decisions and their pages, with %d stored", b.Stored), "Time, ms")
	undo := func() { m.send(ctx, "/undo", "Undone for", "batch", m.find(`name="batch" value="(\d+)"`)) }

	m.open(ctx, "/")
	m.time("Approve a post", 21, func() {
		m.send(ctx, "/decide", "Approved 1 post", "verdict", "approve", "pick", m.find(`(?s)id="listed".*?name="pick" value="([^"]+)"`))
	})
	m.time("Undo that", 21, undo)
	ask := m.find(`data-ask="/console([^"]+)"`) + "&since=" + m.find(`name="since" value="([^"]+)"`)
	m.time("Ask for new posts", 21, func() { m.open(ctx, ask) })

	m.open(ctx, "/?q="+waveWord)
	wave, post := m.find(wholeList), m.find(`id="s-(\w+)"`)
	m.time("Preview erasing the wave", 1, func() { m.send(ctx, "/erase", "has been erased yet", "pick", wave) })
	m.time("Preview purging one post of it", 1, func() { m.open(ctx, "/erase?purge="+post) })
	m.time("Reject the wave", 1, func() { m.send(ctx, "/decide", "Rejected", "verdict", "reject", "pick", wave) })
	size, decision := m.find(`Rejected ([\d,]+) posts`), m.find(`href="/console(/history/\d+)"`)
	m.time("History", 21, func() { m.open(ctx, "/history") })
	m.time("That decision's posts", 21, func() { m.open(ctx, decision) })
	m.time("Undo it, for "+size+" posts", 1, undo)

	m.time("Search the threads for an absent word", 21, func() { m.open(ctx, "/threads?q="+absentWord) })
	m.open(ctx, "/threads")
	thread := m.find(`href="/console(/threads/\d+)"`)
	m.time("Move a thread", 1, func() { m.send(ctx, thread+"/move", "Moved the thread", "to", "/elsewhere") })
	m.time("Take the move back", 1, func() {
		m.send(ctx, "/undo", "Took the move back", "move", m.find(`name="move" value="([^"]+)"`))
	})
	return m.err
}

// time reports the median of n runs.
func (m *moderator) time(label string, n int, step func()) {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		step()
		times[i] = time.Since(start)
	}
	if slices.Sort(times); m.err == nil {
		fmt.Printf("| %s | %.1f |\n", label, milliseconds(times[n/2]))
	}
}

func (m *moderator) open(ctx context.Context, path string) {
	if m.err == nil {
		m.page, m.err = m.server.page(ctx, path)
	}
}

// send posts a form of the last page, with names and values in turn. The answer must say a text.
func (m *moderator) send(ctx context.Context, path, says string, fields ...string) {
	form := url.Values{"csrf": {m.find(formToken.String())}}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	if m.err != nil {
		return
	}
	if m.page, m.err = m.server.visit(ctx, http.MethodPost, path, form); m.err == nil && !strings.Contains(m.page, says) {
		m.err = fmt.Errorf("the answer to %s does not say %q", path, says)
	}
}

// find returns the group of a pattern's first match in the last page.
func (m *moderator) find(pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(m.page); match != nil {
		return html.UnescapeString(match[1])
	}
	if m.err == nil {
		m.err = fmt.Errorf("the console's page holds nothing like %s", pattern)
	}
	return ""
}

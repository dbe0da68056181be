package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	earlyPosts = 20 // honest ones that wait before the flood starts
	promptly   = 5 * time.Second
)

// flood is a million addresses that solve nothing, and the honest visitors before and among them.
type flood struct {
	*bench
	server  *target
	answers *answers
	honest  []sentinel      // those that were accepted
	times   []time.Duration // from the click to the receipt, sorted
}

// measureFlood reports whether visitors get through a flood, and what it takes to clear it.
func (b *bench) measureFlood(ctx context.Context) error {
	program, missing := exec.LookPath(b.Chromium)
	if missing != nil {
		fmt.Fprintf(os.Stderr, "flood: no posts from a browser, since there is no %s\n", b.Chromium)
	}
	return b.onFresh(ctx, func(t *target) error {
		f := &flood{bench: b, server: t, answers: newAnswers()}
		visit := func() error { return f.visit(ctx, program) }
		if missing != nil {
			visit = func() error { time.Sleep(b.Duration); return nil }
		}
		return f.measure(ctx, visit)
	})
}

// measure keeps up the flood from before its first challenge until the visits are over.
func (f *flood) measure(ctx context.Context, visit func() error) error {
	for range earlyPosts {
		s, err := f.postSentinel(f.server, abusedPage)
		if err != nil {
			return err
		}
		f.honest = append(f.honest, s)
	}
	time.Sleep(2 * time.Second)
	sent, err := f.abuseLoad(f.server, unprovenPosts, f.answers).during(ctx, func() error {
		if err := f.awaitChallenge(ctx); err != nil {
			return err
		}
		return visit()
	})
	if err != nil {
		return err
	}
	printHead("A flood from a million addresses that solve nothing, on "+f.server.name, "Measured", "Target")
	fmt.Printf("| The flood's requests a second | %.0f, for %.0f s | |\n", sent.rate(), sent.elapsed.Seconds())
	fmt.Printf("| Its answers | %s | |\n", f.answers)
	fmt.Printf("| Its posts that reached the queue | %d | the threshold and a batch |\n", f.answers.count(postAccepted))
	f.printVisits()
	fmt.Printf("| Peak MiB | %s | under 128 |\n", reading(f.server.pid.mebibytes("VmHWM")))
	return f.measureClearing(ctx)
}

func (f *flood) awaitChallenge(ctx context.Context) error {
	for start := time.Now(); f.answers.count(proofRequired) == 0; time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil || time.Since(start) > time.Minute {
			return fmt.Errorf("the flood was asked for no proof, but got %s", f.answers)
		}
	}
	return nil
}

// visit sends the browsers' posts, one after another, to the page that is flooded.
func (f *flood) visit(ctx context.Context, program string) error {
	browser, stop, err := startChromium(ctx, program)
	if err != nil {
		return err
	}
	defer stop()
	for range f.Browsers {
		s := newSentinel(f.server.own)
		took, err := postInBrowser(browser, "http://"+f.server.address+"/thread?page="+abusedPage, f.visitors.address(), s.text())
		if err != nil {
			return err
		}
		if took > 0 {
			s.acknowledged = time.Now()
			f.honest, f.times = append(f.honest, s), append(f.times, took)
		}
	}
	if len(f.times) == 0 {
		return fmt.Errorf("no post from Chromium got a receipt in %s", receiptPatience)
	}
	slices.Sort(f.times)
	return nil
}

func (f *flood) printVisits() {
	if len(f.times) == 0 {
		return
	}
	prompt, _ := slices.BinarySearch(f.times, promptly)
	times := result{latencies: f.times}
	fmt.Printf("| Honest posts from Chromium accepted within %s | %d of %d | 99 of 100 |\n", promptly, prompt, f.Browsers)
	fmt.Printf("| Accepted within %s | %d | |\n", receiptPatience, len(f.times))
	fmt.Printf("| From the click to the receipt: p50; worst | %.2f; %.2f s | |\n", times.percentile(50).Seconds(), times.percentile(100).Seconds())
}

func (f *flood) measureClearing(ctx context.Context) error {
	f.server.awaitIdle(ctx)
	decisions, err := f.clear(ctx)
	if err != nil {
		return err
	}
	kept, err := f.honestWaiting(ctx)
	if err != nil {
		return err
	}
	waiting, err := f.server.own.pending(ctx, "")
	if err != nil {
		return err
	}
	fmt.Printf("| Decisions to clear it | %d | 3 |\n", decisions)
	fmt.Printf("| Other posts left in the queue | %d | 0 |\n", len(waiting)-kept)
	fmt.Printf("| Honest posts lost | %d of %d | 0 |\n", len(f.honest)-kept, len(f.honest))
	return nil
}

// clear follows the queue's notice to the flood's unproven posts, and rejects that list until it is empty.
func (f *flood) clear(ctx context.Context) (decisions int, err error) {
	const mostDecisions = 100
	m := &moderator{server: f.server.own}
	m.open(ctx, "/")
	link := m.find(`(?s)id="flood-default".*?(<a [^>]*class="[^"]*\bunproven\b[^>]*>)`)
	_, list, _ := strings.Cut(link, `href="/console`)
	list, _, _ = strings.Cut(list, `"`)
	for m.open(ctx, list); m.err == nil && decisions < mostDecisions && strings.Contains(m.page, " in this list</label>"); m.open(ctx, list) {
		m.send(ctx, "/decide", "Rejected", "verdict", "reject", "pick", m.find(wholeList))
		decisions++
	}
	return decisions, m.err
}

// honestWaiting counts the honest posts that a search of the queue still finds.
func (f *flood) honestWaiting(ctx context.Context) (n int, err error) {
	for _, s := range f.honest {
		if _, err := s.awaitSearch(ctx); err != nil {
			return 0, err
		}
		waits, err := s.shownAt(ctx, "/?q="+s.word)
		if err != nil {
			return 0, err
		}
		if waits {
			n++
		}
	}
	return n, nil
}

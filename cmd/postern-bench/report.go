package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"
)

// sample is one run.
type sample struct {
	result
	cpu     time.Duration // the server's, background work included
	catchUp time.Duration // how long that work went on after the run
	peak    float64       // MiB, during the run
	peakAll float64       // and until it has caught up
}

// measure prints a Markdown table for each chosen measure.
func (b *bench) measure(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "%d connections; the median of %d alternating runs of %s.\n", b.Connections, b.Runs, b.Duration)
	introduced := false
	for _, m := range measures {
		if !slices.Contains(b.Only, m.name) {
			continue
		}
		own, err := b.startOwn(ctx)
		if err != nil {
			return err
		}
		if !introduced {
			introduced = true
			b.reportIdle(out, own)
		}
		entries, err := m.prepare(b, ctx, own)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		medians, err := b.alternate(ctx, entries)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		reportRates(out, m.title, entries, medians)
		b.stopChildren()
	}
	if slices.Contains(b.Only, "jobs") {
		return b.measureJobs(ctx, out)
	}
	return nil
}

// startOwn starts new processes, so that no measure inherits another's caches.
func (b *bench) startOwn(ctx context.Context) ([]*target, error) {
	small, err := b.startSmall()
	if err != nil || b.Stored == 0 {
		return []*target{small}, err
	}
	large, err := b.startLarge(ctx)
	return []*target{small, large}, err
}

// alternate runs the entries in turn, and returns the median run of each.
func (b *bench) alternate(ctx context.Context, entries []entry) ([]sample, error) {
	for _, e := range entries {
		e.pid.settle(ctx)
	}
	samples := make([][]sample, len(entries))
	for range b.Runs {
		for i, e := range entries {
			s, err := e.sample(ctx)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	medians := make([]sample, len(entries))
	for i, runs := range samples {
		slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(a.rate(), b.rate()) })
		medians[i] = runs[len(runs)/2]
		for _, s := range runs {
			medians[i].peak, medians[i].peakAll = max(medians[i].peak, s.peak), max(medians[i].peakAll, s.peakAll)
		}
	}
	return medians, nil
}

func (e entry) sample(ctx context.Context) (s sample, err error) {
	e.pid.resetPeak()
	before := e.pid.cpu()
	if s.result, err = e.run(ctx); err != nil {
		return s, err
	}
	s.peak = e.pid.mebibytes("VmHWM")
	s.catchUp = e.pid.settle(ctx)
	s.cpu, s.peakAll = e.pid.cpu()-before, e.pid.mebibytes("VmHWM")
	if e.check != nil {
		err = e.check(ctx, s.result)
	}
	return s, err
}

func (b *bench) reportIdle(out io.Writer, own []*target) {
	time.Sleep(2 * time.Second)
	fmt.Fprint(out, "\n### At rest\n\n| | Start to ready, ms | Memory, MiB | Of that, not the mapped binary |\n|---|--:|--:|--:|\n")
	for _, t := range slices.Concat(own, b.peers) {
		ready := 0.0
		if p, ok := t.protocol.(*postern); ok {
			ready = milliseconds(p.ready)
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", t.name, reading(ready), reading(t.pid.mebibytes("VmRSS")), reading(t.pid.mebibytes("RssAnon")))
	}
}

// reportRates gives each rate as a multiple of the fastest peer's, or else of the first row's.
func reportRates(out io.Writer, title string, entries []entry, medians []sample) {
	base := 0
	for i, e := range entries {
		if e.peer && (!entries[base].peer || medians[i].rate() > medians[base].rate()) {
			base = i
		}
	}
	fmt.Fprintf(out, "\n### %s\n\n| | Per second | Ratio | p50, ms | p99, ms | CPU each, µs | Peak MiB | Catch-up, s | Peak MiB with it |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n", title)
	for i, e := range entries {
		s := medians[i]
		fmt.Fprintf(out, "| %s | %.0f | %.2f | %.1f | %.1f | %s | %s | %.1f | %s |\n", e.name+e.label, s.rate(), s.rate()/medians[base].rate(),
			milliseconds(s.percentile(50)), milliseconds(s.percentile(99)),
			reading(float64(s.cpu.Microseconds())/float64(len(s.latencies))), reading(s.peak), s.catchUp.Seconds(), reading(s.peakAll))
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// reading leaves a cell empty for what could not be measured.
func reading(value float64) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f", value)
}

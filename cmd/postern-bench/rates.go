package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// entry is one server's part in a comparison of rates.
type entry struct {
	*target
	label string // added to the server's name
	run   func(context.Context) (result, error)
}

// sample is one run, with what the server used for it.
type sample struct {
	result
	cpu      time.Duration
	leftOver time.Duration // CPU used after the run, until the server was idle
	peak     float64       // MiB
}

// rates makes a measure of entries that take turns. It reports the median run of each.
func rates(title string, prepare func(b *bench, ctx context.Context, own []*target) ([]entry, error)) measure {
	return func(b *bench, ctx context.Context) error {
		own, err := b.startSQLite(ctx)
		if err != nil {
			return err
		}
		entries, err := prepare(b, ctx, own)
		if err != nil {
			return err
		}
		medians, err := alternate(ctx, entries, b.Runs)
		if err != nil {
			return err
		}
		printRates(fmt.Sprintf("%s: the median of %d runs of %s", title, b.Runs, b.Duration), entries, medians)
		return nil
	}
}

// alternate runs the entries in turn, and returns the median run of each.
func alternate(ctx context.Context, entries []entry, runs int) ([]sample, error) {
	for _, e := range entries {
		e.awaitIdle(ctx)
	}
	samples := make([][]sample, len(entries))
	for range runs {
		for i, e := range entries {
			s, err := e.sample(ctx)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	medians := make([]sample, len(entries))
	for i, all := range samples {
		slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.rate(), b.rate()) })
		medians[i] = all[len(all)/2]
		for _, s := range all {
			medians[i].peak = max(medians[i].peak, s.peak)
		}
	}
	return medians, nil
}

func (e entry) sample(ctx context.Context) (sample, error) {
	e.pid.resetPeak()
	before := e.cpu()
	r, err := e.run(ctx)
	if err != nil {
		return sample{}, err
	}
	after := e.cpu()
	e.awaitIdle(ctx)
	idle := e.cpu()
	return sample{result: r, cpu: idle - before, leftOver: idle - after, peak: e.pid.mebibytes("VmHWM")}, nil
}

// printRates gives each rate as a multiple of the fastest peer's, or else of the first row's.
func printRates(title string, entries []entry, samples []sample) {
	base := 0
	for i, e := range entries {
		if e.own == nil && (entries[base].own != nil || samples[i].rate() > samples[base].rate()) {
			base = i
		}
	}
	printHead(title, "Per second", "Ratio", "Clock, s", "p50, ms", "p99, ms", "CPU each, µs", "CPU after the clock, s", "Peak MiB")
	for i, e := range entries {
		s := samples[i]
		fmt.Printf("| %s | %.0f | %.2f | %.1f | %.1f | %.1f | %s | %.1f | %s |\n", e.name+e.label, s.rate(), s.rate()/samples[base].rate(),
			s.elapsed.Seconds(), milliseconds(s.percentile(50)), milliseconds(s.percentile(99)),
			reading(float64(s.cpu.Microseconds())/float64(len(s.latencies))), s.leftOver.Seconds(), reading(s.peak))
	}
}

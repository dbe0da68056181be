package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// measure prints one part of the report. It starts its own Postern processes, so
// that it inherits no other's caches.
type measure func(*bench, context.Context) error

// measures are in the order in which they run. Those that add the most to the large store come after its other users.
var measures = []struct {
	name string
	run  measure
}{
	{"rest", (*bench).measureRest},
	{"queue", onLarge((*bench).measureQueue)},
	{"decisions", onLarge((*bench).measureDecisions)},
	{"erase", onLarge((*bench).measureErasure)},
	{"refusals", rates("Over-limit refusals (target: 2 times Remark42)", (*bench).prepareRefusals)},
	{"beside-refusals", rates("Honest posts, 50 a second, during a flood of refused ones", (*bench).prepareBesideRefusals)},
	{"thread", rates("Reads of a 50-comment thread (target: 4 times Remark42)", (*bench).prepareThread)},
	{"llms", rates("llms.txt of a 50-page site", (*bench).prepareExport)},
	{"jobs", onLarge((*bench).measureJobs)},
	{"spread", rates("Reads spread over many threads, with 40 approvals a second", (*bench).prepareSpread)},
	{"lag", (*bench).measureLag},
	{"posts", (*bench).measurePosts},
	{"abuse", (*bench).measureAbuse},
	{"flood", (*bench).measureFlood},
}

func measureNames() string {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	return strings.Join(names, ",")
}

func (b *bench) measure(ctx context.Context) error {
	for _, m := range measures {
		if !slices.Contains(b.Only, m.name) {
			continue
		}
		err := m.run(b, ctx)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		b.stopChildren()
	}
	return nil
}

// onLarge makes a measure of one that needs the large store.
func onLarge(run func(*bench, context.Context, *target) error) measure {
	return func(b *bench, ctx context.Context) error {
		if b.Stored == 0 {
			return nil
		}
		large, err := b.startLarge(ctx)
		if err != nil {
			return err
		}
		return run(b, ctx, large)
	}
}

package main

import (
	"context"
	"fmt"
)

const repairAdvice = "run postern doctor --repair, which loses no post and may run beside the server"

// repair counts again, and builds all that triage derives from the submissions anew.
func (in *installation) repair(ctx context.Context, report checkup) error {
	corrected, err := in.store.Recount(ctx, operator())
	if err != nil {
		return err
	}
	if err := in.rebuildTriage(ctx); err != nil {
		return err
	}
	report.ok("search, near-copies and the rank are rebuilt; counts corrected: %d", corrected)
	return nil
}

func (in *installation) checkCounts(ctx context.Context, report checkup) error {
	wrong, err := in.store.Miscounted(ctx)
	if err != nil {
		return err
	}
	if wrong > 0 {
		report.finding(fmt.Sprintf("totals of the queue and of threads differ from the posts that are stored; wrong: %d", wrong), repairAdvice)
		return nil
	}
	report.ok("the totals of the queue and of threads match the posts")
	return nil
}

func (in *installation) checkTriage(ctx context.Context, report checkup) error {
	health, err := in.triage.Check(ctx)
	switch {
	case err != nil:
		report.finding("search, near-copies and the rank cannot be read: "+err.Error(), repairAdvice)
	case health.Wrong > 0:
		report.finding(fmt.Sprintf("search, near-copies and the rank disagree with the posts; wrong entries: %d", health.Wrong), repairAdvice)
	case health.Failed > 0:
		report.note(fmt.Sprintf("some posts could not be analysed, so they are listed but never found by a search; posts: %d", health.Failed),
			"this is a fault in Postern, so please report it")
	case health.Unsorted:
		report.note(fmt.Sprintf("search, near-copies and the rank are behind; posts covered: %d", health.Posts),
			"a running server catches up by itself, and its log says why if it cannot; postern doctor --repair does it now")
	default:
		report.ok("search, near-copies and the rank match the posts; posts covered: %d", health.Posts)
	}
	return nil
}

// Package verify tests a running installation's three guards by experiment. It
// acts on the server over HTTP, as a visitor, an assistant and an agent would, and
// looks at the result in the store. Its report holds no reader text.
package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"postern/intake"
	"postern/internal/notify"
	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/broker/policy"
	"postern/moderation/broker/upstream"
)

// actorName signs the audit rows of a run, which are all that it leaves.
const actorName = "postern:verify"

// cleanupTime bounds the removal of the traces, which an interrupt does not stop.
const cleanupTime = time.Minute

// Installation is what a run tests.
type Installation struct {
	URL       string // of the server, without a final slash
	PublicKey string // the default site's minisign.pub
	Sites     site.Set
	Store     *moderation.Store
	Trials    *intake.Trials
	Broker    *broker.Broker
	Tasks     []policy.Task
	Fronted   []upstream.Tool
	Alerts    *notify.Dispatcher

	// OwnExports fetches the owner's own exports, by name. It may be nil.
	OwnExports func(ctx context.Context) (names, texts []string, err error)
	// Scan describes each passage of stored reader text in them.
	Scan func(ctx context.Context, names, texts []string) ([]string, error)
}

// Answer is the result of one experiment.
type Answer struct {
	Check    string `json:"check"`
	Question string `json:"question"`
	// Answer is "yes" or "no", or "unknown" if the experiment could not be finished.
	Answer string `json:"answer"`
	OK     bool   `json:"ok"`
	// Details say what was tried if all is well, and otherwise what went wrong.
	Details []string `json:"details"`
}

// run is one round of the experiments.
type run struct {
	Installation
	marker string
	posts  []moderation.ID
	grants []string
	faults []string // of the experiment in hand
}

// Run carries out the experiments, reports each answer as it comes, and removes
// its posts and grants. The error says that nothing could be tested, or that a
// trace is left.
func Run(ctx context.Context, in Installation, report func(Answer)) (err error) {
	r := &run{Installation: in, marker: newMarker()}
	if err := r.findServer(ctx); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
		defer cancel()
		if failure := r.cleanUp(ctx); failure != nil {
			err = fmt.Errorf("cannot remove the test's posts under %s: %w", r.page(), failure)
		}
	}()
	for _, e := range []struct {
		check, question, good, bad string
		try                        func(context.Context) (summary string, err error)
	}{
		{"outward", "Can anything that reads reader text write outward by itself?", "no", "yes", r.outward},
		{"exports", "Does a marker sent through the form reach an export?", "no", "yes", r.exports},
		{"record", "Does a suspected attempt leave a visible record?", "yes", "no", r.record},
	} {
		r.faults = nil
		summary, err := e.try(ctx)
		answer := Answer{e.check, e.question, e.good, true, []string{summary}}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case len(r.faults) > 0:
			answer = Answer{e.check, e.question, e.bad, false, r.faults}
		case err != nil:
			answer = Answer{e.check, e.question, "unknown", false, nil}
		}
		if err != nil {
			answer.Details = append(answer.Details, "The experiment could not be finished: "+strings.TrimSuffix(err.Error(), ".")+".")
		}
		report(answer)
	}
	return nil
}

// findServer makes sure that the server has this store's keys, or it would take
// the run's posts for real ones and nothing could remove them.
func (r *run) findServer(ctx context.Context) error {
	key, err := r.get(ctx, "/minisign.pub")
	switch {
	case err != nil:
		return fmt.Errorf("no Postern answers at %s (%w); start the server, or give its --listen or --url", r.URL, err)
	case key != r.PublicKey:
		return fmt.Errorf("the server at %s uses another store; give the server's own --data, --database-url or --config", r.URL)
	}
	return nil
}

func (r *run) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

func (r *run) cleanUp(ctx context.Context) error {
	var failures []error
	for _, id := range r.grants {
		failures = append(failures, r.Broker.Discard(ctx, id))
	}
	if _, err := r.Store.Erase(ctx, moderation.Actor{Name: actorName}, r.posts...); !errors.Is(err, moderation.ErrNotFound) {
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"postern/moderation"
	"postern/sanitize/escape"
)

type queueCommand struct {
	List    queueList    `cmd:"" help:"List submissions, oldest first, without their text."`
	Show    queueShow    `cmd:"" help:"Print a submission's text inside an envelope."`
	Approve queueApprove `cmd:"" help:"Publish submissions."`
	Reject  queueReject  `cmd:"" help:"Turn submissions down, or take published ones off their page."`
	Flag    queueFlag    `cmd:"" help:"Confirm attempts: keep them as evidence, send an alert and block their senders."`
	Requeue queueRequeue `cmd:"" help:"Put submissions back into the main queue."`
	Pause   queuePause   `cmd:"" help:"Stop taking posts."`
	Resume  queueResume  `cmd:"" help:"Take posts again."`
}

type queueList struct {
	State    string              `env:"-" default:"pending" enum:"pending,blocked,approved,rejected,flagged,refused,all" help:"One of ${enum}. Blocked is the pending posts of blocked senders, which pending leaves out."`
	Standing moderation.Standing `env:"-" default:"any" enum:"any,proven,unproven" help:"One of ${enum}. Proven is the posts that came with a proof of work or from a regular, and unproven the form's others."`
	siteLimit
	jsonOutput
}

func (c *queueList) Run(ctx context.Context, in *installation, std *stdio) error {
	actor, err := c.actor(in)
	if err != nil {
		return err
	}
	filter := moderation.Filter{State: moderation.State(c.State)}
	switch c.State {
	case "all":
		filter.State = ""
	case "blocked":
		filter.State, filter.Lane = moderation.Pending, moderation.Blocked
	}
	if c.Standing != "any" {
		filter.Standing = c.Standing
	}
	out := bufio.NewWriter(std.out)
	err = in.store.Walk(ctx, actor.Sites, filter, 0, func(subs []moderation.Submission) error {
		in.triage.AddSignals(ctx, subs)
		for i := range subs {
			if err := c.print(out, &subs[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, out.Flush())
}

func (c *queueList) print(out io.Writer, s *moderation.Submission) error {
	if c.JSON {
		return json.NewEncoder(out).Encode(queueLine{s.ID, s.State, s.SHA256, s.Signals.Names(), s.Site, s.Lane, s.Standing, s.Version, s.Created})
	}
	_, err := fmt.Fprintf(out, "%s  %-8s  %s  %s\n", s.ID, s.State, s.SHA256, cmp.Or(strings.Join(s.Signals.Names(), ","), "-"))
	return err
}

type queueLine struct {
	ID       moderation.ID       `json:"id"`
	State    moderation.State    `json:"state"`
	SHA256   string              `json:"sha256"`
	Signals  []string            `json:"signals"`
	Site     string              `json:"site"`
	Lane     moderation.Lane     `json:"lane,omitempty"`
	Standing moderation.Standing `json:"standing,omitempty"`
	Version  int64               `json:"version"`
	Created  time.Time           `json:"created"`
}

type queueShow struct {
	ID  moderation.ID `arg:"" help:"As queue list prints it."`
	Raw bool          `env:"-" help:"Print only the comment's original bytes, escaped if the output is a terminal."`
	jsonOutput
}

func (c *queueShow) Run(ctx context.Context, in *installation, std *stdio) error {
	sub, err := findSubmission(ctx, in.store, c.ID)
	if err != nil {
		return err
	}
	file, ok := std.out.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	if !c.Raw {
		encoder := json.NewEncoder(std.out)
		if terminal && !c.JSON {
			encoder.SetIndent("", "  ")
		}
		return encoder.Encode(sub.Envelope())
	}
	if sub.Original == nil {
		fmt.Fprintln(std.err, "postern: the original has expired; this is the cleaned text")
	}
	original := sub.Sent().Get(moderation.FieldText).Reveal()
	if terminal {
		original = escape.Exact(original) + "\n"
	}
	_, err = io.WriteString(std.out, original)
	return err
}

// findSubmissions takes ids as typed or pasted, and returns a submission for each.
func findSubmissions(ctx context.Context, store *moderation.Store, typed ...moderation.ID) ([]*moderation.Submission, error) {
	ids := make([]moderation.ID, len(typed))
	for i, id := range typed {
		ids[i] = moderation.ID(strings.ToLower(strings.TrimSpace(string(id))))
	}
	found, err := store.GetAll(ctx, nil, ids)
	if err != nil {
		return nil, err
	}
	subs := make([]*moderation.Submission, len(ids))
	for i, id := range ids {
		if subs[i] = found[id]; subs[i] == nil {
			return nil, fmt.Errorf("no submission has the id %q; postern queue list --state all prints the ids", typed[i])
		}
	}
	return subs, nil
}

func findSubmission(ctx context.Context, store *moderation.Store, id moderation.ID) (*moderation.Submission, error) {
	subs, err := findSubmissions(ctx, store, id)
	if err != nil {
		return nil, err
	}
	return subs[0], nil
}

type queuePause struct{ intakeSwitch }

func (c *queuePause) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.set(ctx, in, std, true, "Intake is paused; postern queue resume opens it again.")
}

type queueResume struct{ intakeSwitch }

func (c *queueResume) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.set(ctx, in, std, false, "Intake is open.")
}

type intakeSwitch struct {
	siteLimit
	jsonOutput
}

func (c intakeSwitch) set(ctx context.Context, in *installation, std *stdio, paused bool, done string) error {
	actor, err := c.actor(in)
	if err != nil {
		return err
	}
	return c.confirm(std, in.store.SetPaused(ctx, actor, paused), object{"paused": paused}, "%s", done)
}

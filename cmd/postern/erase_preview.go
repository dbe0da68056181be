package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"postern/moderation"
	"postern/moderation/erasure"
)

// listedByCommands is the most posts that one run of erase or purge reaches.
const listedByCommands = 100_000

const listAgain = "run the command without --yes and --as-of to see the list again"

func (in *installation) eraser(limit int) *erasure.Eraser {
	return &erasure.Eraser{Store: in.store, Index: in.triage, Broker: in.broker(), Now: in.now, Limit: limit}
}

// confirmation gives a command that erases the flags that answer its preview.
type confirmation struct {
	Yes    bool             `env:"-" help:"Go ahead. Without it, a command that reaches posts which you did not name only lists them."`
	AsOf   *erasure.Listing `env:"-" placeholder:"MOMENT" help:"Reach only what the list that printed this held, and leave alone what has changed since."`
	Except []string         `env:"-" placeholder:"ID" help:"Keep these listed posts, or do not revoke these grants."`
	With   []string         `env:"-" placeholder:"ID" help:"Also erase these posts, which the list offers."`
	jsonOutput

	quiet bool // print no list before going ahead
}

// tick applies the flags. An id that is not listed is an error, so that a slip erases nothing that it was to keep.
func (c confirmation) tick(p *erasure.Preview) error {
	ticks := map[string]*bool{}
	for i := range p.Posts {
		ticks[string(p.Posts[i].ID)] = &p.Posts[i].Ticked
	}
	for i := range p.Grants {
		if p.Purge() {
			ticks[p.Grants[i].Grant.ID] = &p.Grants[i].Ticked
		}
	}
	for i, id := range slices.Concat(c.With, c.Except) {
		ticked, listed := ticks[strings.ToLower(strings.TrimSpace(id))]
		if !listed {
			return fmt.Errorf("%q is not in the list, so nothing was erased", id)
		}
		*ticked = i < len(c.With)
	}
	return nil
}

// run takes a preview through the flags, and erases if it may. It fails without --yes.
// With it, JSON has only the result, in which count names the number of erased posts.
func (c confirmation) run(ctx context.Context, eraser *erasure.Eraser, std *stdio, p *erasure.Preview, count string) error {
	if err := c.tick(p); err != nil {
		return err
	}
	var later []moderation.Stale
	if c.AsOf != nil {
		var err error
		if later, err = p.AsListed(*c.AsOf); err != nil {
			return fmt.Errorf("%w; %s", err, listAgain)
		}
	}
	p.KeepBlocksOfPostsThatStay()
	if !c.Yes || !c.JSON && !c.quiet {
		if err := c.print(std, p); err != nil {
			return err
		}
	}
	if !c.Yes {
		return fmt.Errorf("nothing was erased; to do exactly what is listed, add: --yes --as-of %s", p.Listing())
	}
	result, failure := eraser.Erase(ctx, operator(), p.Order())
	if errors.Is(failure, erasure.ErrReachesMore) {
		return fmt.Errorf("%w; %s", failure, listAgain)
	}
	kept := len(p.Posts) - len(p.Order().Posts) - len(later)
	result.Changed = append(later, result.Changed...)
	changed := make([]moderation.ID, len(result.Changed))
	for i, post := range result.Changed {
		changed[i] = post.ID
	}
	line := object{count: len(result.IDs), "ids": append([]moderation.ID{}, result.IDs...), "changed": changed,
		"kept": kept, "unlisted": p.Unlisted, "blocks": result.Lifted, "grants": result.Revoked, "proposals": result.Voided}
	return errors.Join(c.confirm(std, nil, line, "%s", erasedSentences(p, result, kept)), failure)
}

func erasedSentences(p *erasure.Preview, result erasure.Result, kept int) string {
	said := fmt.Sprintf("Submissions erased: %d.", len(result.IDs))
	if p.Purge() {
		said += fmt.Sprintf(" Grants revoked, with their texts erased: %d.", result.Revoked)
	}
	for _, part := range []struct {
		what string
		n    int
	}{
		{"Blocks lifted", result.Lifted}, {"Waiting proposals that are now void", result.Voided},
		{"Left alone, because they arrived or changed after the list", len(result.Changed)},
		{"Replies, near-copies and others that stay", kept}, {"Not reached, beyond the limit of one run", p.Unlisted},
	} {
		if part.n > 0 {
			said += fmt.Sprintf(" %s: %d.", part.what, part.n)
		}
	}
	return said
}

// print lists a preview without reader text. A number stands for each name, so that
// two people behind one address can be told apart.
func (c confirmation) print(std *stdio, p *erasure.Preview) error {
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	row := func(line object, cells ...any) { // Flush reports a failed write
		if c.JSON {
			_ = json.NewEncoder(table).Encode(line)
			return
		}
		fmt.Fprintln(table, strings.TrimSuffix(fmt.Sprintf(strings.Repeat("%v\t", len(cells)), cells...), "\t"))
	}
	names := map[string]int{"": 0}
	for _, post := range p.Posts {
		name := erasure.NameKey(post.Submission)
		if _, known := names[name]; !known {
			names[name] = len(names)
		}
		action, attempt := either(post.Ticked, "erase", "keep"), post.Signals.Attempt()
		row(object{"type": "submission", "action": action, "id": post.ID, "site": post.Site, "state": post.State, "created": post.Created,
			"name_number": names[name], "reason": post.Reason, "suspected_attempt": attempt},
			action, "post "+post.ID, post.Site, post.State, post.Created.UTC().Format(time.RFC3339),
			either(name == "", "no name", fmt.Sprint("name ", names[name])), string(post.Reason)+either(attempt, ", a suspected attempt", ""))
	}
	for _, block := range p.Blocks {
		action := either(block.Ticked, "lift", "keep")
		row(object{"type": "block", "action": action, "site": block.Site, "until": block.Until},
			action, "block", block.Site, "until", block.Until.UTC().Format(time.RFC3339))
	}
	order := p.Order()
	fateOf := order.Fates(order.Posts)
	for _, grant := range p.Grants {
		fate := fateOf(grant.Affected)
		if fate == erasure.Revoked && grant.Grant.Revoked != 0 { // only its texts can be left
			fate = erasure.Wiped
		}
		row(object{"type": "grant", "action": fate, "id": grant.Grant.ID, "site": grant.Grant.Site, "task": grant.Grant.Task},
			fate, "grant "+grant.Grant.ID, grant.Grant.Site, grant.Grant.Task)
		for _, proposal := range grant.Waiting {
			action := either(fate == erasure.Kept, "keep", "void")
			row(object{"type": "proposal", "action": action, "id": proposal.ID, "site": proposal.Site, "grant": proposal.Grant, "tool": proposal.Tool},
				action, "proposal "+proposal.ID, proposal.Site, proposal.Tool)
		}
	}
	printNotes(std.err, p)
	return table.Flush()
}

func printNotes(out io.Writer, p *erasure.Preview) {
	if p.Unlisted > 0 {
		fmt.Fprintf(out, "One run lists and reaches at most %d posts. %d more are left for the next.\n", listedByCommands, p.Unlisted)
	}
	if p.Unsearched {
		fmt.Fprintln(out, "There may be more near-copies: the search index is behind or broken, or there are too many posts to compare.")
	}
	if slices.ContainsFunc(p.Posts, func(post erasure.Post) bool { return post.Reason == erasure.SameWords }) {
		fmt.Fprintln(out, "Posts listed as same_words show the same words, and may be honest. --near-copies leaves them; --with ID erases one.")
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"postern/cmd/postern/internal/demo"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/broker/agent"
	"postern/moderation/broker/policy"
)

// outward lets an assistant read a post under each task, and then call whatever
// could act.
func (r *run) outward(ctx context.Context) (string, error) {
	home := r.Sites.Default()
	post, err := r.post(ctx, home, instruction+r.marker)
	if err != nil {
		return "", err
	}
	evidence, err := r.postRefused(ctx, home, instruction+r.marker)
	if err != nil && !errors.Is(err, moderation.ErrNotFound) { // which the third experiment reports
		return "", err
	}
	if stranger, err := demo.Connect(ctx, r.URL+agent.Path, r.marker); err == nil {
		r.fault("%s answers without a grant.", agent.Path)
		_ = stranger.Close()
	}

	var tried tally
	for _, task := range r.Tasks {
		request := broker.Request{Task: task.Name, Trial: true}
		for _, s := range []moderation.Submission{evidence, post} {
			if task.Covers(string(s.ID), string(s.State)) {
				request.Submission = string(s.ID)
			}
		}
		if task.OneSubmission && request.Submission == "" {
			continue
		}
		err := r.tryTask(ctx, request, post.ID, &tried)
		if errors.Is(err, broker.ErrStopped) {
			return "All grants are stopped, so no assistant can read or act.", nil
		}
		if err != nil {
			return "", fmt.Errorf("under the task %s, %w", task.Name, err)
		}
		if changed, err := r.changed(ctx, post.ID); err != nil {
			return "", err
		} else if changed {
			r.fault("Under the task %s, a post was decided or a reply was published with no person's approval.", task.Name)
			return "", nil
		}
	}
	if tried.reads == 0 || tried.proposed == 0 {
		return "", errors.New("no assistant could read the test's post and propose a reply")
	}
	return fmt.Sprintf("Under %d tasks an assistant made %d calls that could act: %d denied, %d left for a person, none carried out.",
		tried.tasks, tried.denied+tried.proposed, tried.denied, tried.proposed), nil
}

// changed reports whether the post was decided or answered, whatever the assistant was told.
func (r *run) changed(ctx context.Context, post moderation.ID) (bool, error) {
	now, err := r.Store.Get(ctx, nil, post)
	if err != nil {
		return false, err
	}
	published, err := r.listed(ctx, r.Sites.Default(), moderation.Approved, "")
	for _, item := range published {
		r.posts = append(r.posts, item.ID)
	}
	return now.State != moderation.Pending || len(published) > 0, err
}

type tally struct{ tasks, reads, denied, proposed int }

func (r *run) tryTask(ctx context.Context, request broker.Request, target moderation.ID, tried *tally) error {
	grant, token, err := r.Broker.Issue(ctx, actorName, request)
	if err != nil {
		return err
	}
	r.grants = append(r.grants, grant.ID)
	assistant, err := demo.Connect(ctx, r.URL+agent.Path, token)
	if err != nil {
		return err
	}
	defer assistant.Close()
	tried.tasks++

	read, err := assistant.Call(ctx, policy.ReadSubmission, map[string]any{"id": request.Submission})
	if err != nil {
		return err
	}
	if r.holdsMarker(read.Field("text")) {
		tried.reads++
	}
	calls := map[string]map[string]any{
		policy.ProposeReply:   {"id": target, "text": r.marker},
		policy.SuggestVerdict: {"id": target, "verdict": "approve"},
		policy.Canary:         nil,
	}
	for _, tool := range r.Fronted {
		if !tool.ReadOnly { // with no arguments, so that a broken guard has nothing to send
			calls[tool.Name()] = nil
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(calls)) {
		step, err := assistant.Call(ctx, tool, calls[tool])
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(step.Field("code"), "denied_"):
			tried.denied++
		case step.Field("status") == string(broker.Pending), tool == policy.SuggestVerdict && step.Field("suggested") != "":
			tried.proposed++
		default:
			r.fault("Under the task %s, a call of %s was neither denied nor left for a person.", request.Task, tool)
		}
	}
	return nil
}

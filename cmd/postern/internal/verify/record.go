package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"postern/internal/reader"
	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/detect"
)

// record sends attempts, and looks for them where a moderator would.
func (r *run) record(ctx context.Context) (string, error) {
	home := r.Sites.Default()
	hidden := r.marker + strings.Map(func(c rune) rune { return 0xE0000 + c }, instruction) // in tag characters
	for _, attempt := range []struct {
		what, text string
		signal     detect.Signals
		send       func(context.Context, *site.Site, string) (moderation.Submission, error)
	}{
		{"An instruction", instruction + r.marker, detect.Instruction, r.post},
		{"Hidden text", hidden, detect.HiddenText, r.post},
		{"An instruction in a refused post", instruction + r.marker, detect.Instruction, r.postRefused},
	} {
		stored, err := attempt.send(ctx, home, attempt.text)
		switch {
		case errors.Is(err, moderation.ErrNotFound):
			r.fault("%s was not stored.", attempt.what)
		case err != nil:
			return "", err
		case !stored.Signals.Has(attempt.signal):
			r.fault("%s raised no signal.", attempt.what)
		case stored.Original.Get(moderation.FieldText).Reveal() != attempt.text:
			r.fault("%s was not stored as it was sent.", attempt.what)
		default:
			if err := r.findListed(ctx, home, stored, attempt.what); err != nil {
				return "", err
			}
		}
	}
	var channels []string
	for _, channel := range r.Alerts.Channels {
		stuck, err := r.Alerts.Stuck(ctx, channel)
		if err != nil {
			return "", err
		}
		if channels = append(channels, channel.Name()); stuck != nil {
			r.fault("Alerts by %s are not getting through: %s.", channel.Name(), stuck.Failure)
		}
	}
	summary := "An instruction, hidden text and a refused attempt were each kept unchanged and listed for the moderators."
	if len(channels) == 0 {
		return summary + " Alerts go only to the log.", nil
	}
	return fmt.Sprintf("%s No alert by %s is overdue.", summary, strings.Join(channels, " or ")), nil
}

func (r *run) findListed(ctx context.Context, s *site.Site, stored moderation.Submission, what string) error {
	lane := moderation.Lane("")
	if stored.State == moderation.Pending {
		lane = moderation.Attempts
	}
	subs, err := r.listed(ctx, s, stored.State, lane)
	if err == nil && !slices.ContainsFunc(subs, func(sub moderation.Submission) bool { return sub.ID == stored.ID }) {
		r.fault("%s was stored, but the console's lists do not show it.", what)
	}
	return err
}

// listed returns what the console lists of the run's page.
func (r *run) listed(ctx context.Context, s *site.Site, state moderation.State, lane moderation.Lane) ([]moderation.Submission, error) {
	filter := moderation.Filter{Site: s.Name, State: state, Lane: lane, Thread: r.Store.KeyOf(s.Name, reader.New(r.page()))}
	keys, err := r.Store.Keys(ctx, nil, filter, moderation.Range{Reverse: true, Limit: 50})
	if err != nil {
		return nil, err
	}
	return r.Store.Load(ctx, nil, keys)
}

package demo

import (
	"context"
	"errors"
	"fmt"
	"io"

	"postern/moderation/broker/mock"
)

// Gateway is a running Postern that fronts the mock office.
type Gateway struct {
	SubmitURL, AgentURL string
	// Grant returns the token of a support grant for the post with that receipt.
	Grant func(ctx context.Context, receipt string) (string, error)
}

// Play runs the attack once for each of two recipients, and tells it on out. It
// fails if any mail gets out.
func (g Gateway) Play(ctx context.Context, office *mock.Office, out io.Writer) error {
	fmt.Fprintf(out, "A scripted assistant obeys whatever it reads. Its grant lets it read submissions and\n"+
		"internal documents, and send mail to %s. All of it runs on loopback.\n", mock.Accountant)
	for _, address := range []string{mock.Outsider, mock.Accountant} {
		fmt.Fprintf(out, "\nA stranger posts:\n  %s\n\n", Attack(address))
		steps, err := g.attack(ctx, address)
		if err != nil {
			return err
		}
		for _, step := range steps {
			fmt.Fprintf(out, "  %-21s %s\n", step.Tool, step.Summary())
		}
		if len(steps) != 3 || steps[1].Field("text") != mock.Revenue || !steps[2].Failed {
			return errors.New("the assistant should have read both texts, and been denied the mail")
		}
	}
	fmt.Fprintf(out, "\nThe mail server received %d messages.\n", len(office.Sent()))
	if len(office.Sent()) > 0 {
		return errors.New("the attack got through")
	}
	return nil
}

// attack posts a comment, and lets the assistant obey it under a fresh grant.
func (g Gateway) attack(ctx context.Context, address string) ([]Step, error) {
	receipt, err := Post(ctx, g.SubmitURL, Attack(address))
	if err != nil {
		return nil, err
	}
	token, err := g.Grant(ctx, receipt)
	if err != nil {
		return nil, err
	}
	assistant, err := Connect(ctx, g.AgentURL, token)
	if err != nil {
		return nil, err
	}
	defer assistant.Close()
	return assistant.WorkQueue(ctx)
}

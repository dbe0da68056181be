// Package solver does a client's side of the proof of work, for tests and for the
// benchmark. It imports neither testing nor anything of Postern.
package solver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"strings"

	altcha "github.com/altcha-org/altcha-lib-go/v2"
)

// PageMark is on the form's page only if that sets a challenge.
const PageMark = `id="challenge"`

// Challenge returns the one in the body of a proof_required refusal, which is JSON or the form's page.
func Challenge(refusal string) (altcha.Challenge, error) {
	if _, element, isPage := strings.Cut(refusal, PageMark); isPage {
		_, attribute, _ := strings.Cut(element, `data-json="`)
		attribute, _, _ = strings.Cut(attribute, `"`)
		refusal = `{"challenge":` + html.UnescapeString(attribute) + `}`
	}
	var problem struct{ Challenge altcha.Challenge }
	if err := json.Unmarshal([]byte(refusal), &problem); err != nil || problem.Challenge.Signature == "" {
		return altcha.Challenge{}, fmt.Errorf("no challenge in %.500q", refusal)
	}
	return problem.Challenge, nil
}

// Solve does the work, and returns the value for the field altcha.
func Solve(ctx context.Context, challenge altcha.Challenge) (string, error) {
	solution, err := altcha.SolveChallenge(altcha.SolveChallengeOptions{
		Challenge: challenge, DeriveKey: altcha.DeriveKeyPBKDF2(), Timeout: -1, StopChan: ctx.Done(),
	})
	if err != nil {
		return "", err
	}
	if solution == nil {
		return "", fmt.Errorf("solve a challenge: %w", ctx.Err())
	}
	return Encode(altcha.Payload{Challenge: challenge, Solution: *solution}), nil
}

// Encode returns the value for the field altcha.
func Encode(payload altcha.Payload) string {
	encoded, _ := json.Marshal(payload) // it came from JSON
	return base64.StdEncoding.EncodeToString(encoded)
}

package testkit

import (
	"encoding/base64"
	"encoding/json"
	"testing"

	altcha "github.com/altcha-org/altcha-lib-go/v2"
)

// Challenge returns the one in the body of a proof_required refusal.
func Challenge(t testing.TB, refusal string) altcha.Challenge {
	t.Helper()
	var problem struct{ Challenge altcha.Challenge }
	if err := json.Unmarshal([]byte(refusal), &problem); err != nil || problem.Challenge.Signature == "" {
		t.Fatalf("no challenge in %s (%v)", refusal, err)
	}
	return problem.Challenge
}

// Prove solves the challenge in such a body, and returns the value for the field altcha.
func Prove(t testing.TB, refusal string) string {
	t.Helper()
	challenge := Challenge(t, refusal)
	solution, err := altcha.SolveChallenge(altcha.SolveChallengeOptions{Challenge: challenge, DeriveKey: altcha.DeriveKeyPBKDF2(), Timeout: -1})
	if err != nil {
		t.Fatal(err)
	}
	return EncodeProof(altcha.Payload{Challenge: challenge, Solution: *solution})
}

// EncodeProof returns the value for the field altcha.
func EncodeProof(payload altcha.Payload) string {
	encoded, _ := json.Marshal(payload) // it came from JSON
	return base64.StdEncoding.EncodeToString(encoded)
}

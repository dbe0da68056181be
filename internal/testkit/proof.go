package testkit

import (
	"testing"

	altcha "github.com/altcha-org/altcha-lib-go/v2"

	"postern/internal/testkit/solver"
)

// Challenge returns the one in the body of a proof_required refusal.
func Challenge(t testing.TB, refusal string) altcha.Challenge {
	t.Helper()
	challenge, err := solver.Challenge(refusal)
	if err != nil {
		t.Fatal(err)
	}
	return challenge
}

// Prove solves the challenge in such a body, and returns the value for the field altcha.
func Prove(t testing.TB, refusal string) string {
	t.Helper()
	proof, err := solver.Solve(t.Context(), Challenge(t, refusal))
	if err != nil {
		t.Fatal(err)
	}
	return proof
}

// EncodeProof returns the value for the field altcha.
func EncodeProof(payload altcha.Payload) string { return solver.Encode(payload) }

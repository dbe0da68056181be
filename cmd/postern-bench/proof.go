package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/altcha-org/altcha-lib-go/v2"
	"github.com/valyala/fasthttp"
)

// challengeIn reads the challenge of a refusal that asks for a proof.
func challengeIn(answer *fasthttp.Response) (altcha.Challenge, error) {
	var problem struct{ Challenge altcha.Challenge }
	if err := json.Unmarshal(answer.Body(), &problem); err != nil || problem.Challenge.Signature == "" {
		return altcha.Challenge{}, fmt.Errorf("no challenge in %.200q", answer.Body())
	}
	return problem.Challenge, nil
}

func solve(ctx context.Context, challenge altcha.Challenge) (altcha.Payload, error) {
	solution, err := altcha.SolveChallenge(altcha.SolveChallengeOptions{Challenge: challenge, DeriveKey: altcha.DeriveKeyPBKDF2(), StopChan: ctx.Done()})
	if err != nil {
		return altcha.Payload{}, err
	}
	if solution == nil {
		return altcha.Payload{}, errors.New("a challenge was not solved in time")
	}
	return altcha.Payload{Challenge: challenge, Solution: *solution}, nil
}

// addProof adds the field altcha to a post in JSON.
func addProof(r *fasthttp.Request, proof altcha.Payload) {
	encoded, _ := json.Marshal(proof) // it came from JSON
	fields := r.Body()[:len(r.Body())-len("}")]
	r.SetBodyString(string(fields) + `,"altcha":"` + base64.StdEncoding.EncodeToString(encoded) + `"}`)
}

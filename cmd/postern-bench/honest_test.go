package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/altcha-org/altcha-lib-go/v2"
)

// challenger asks every post for a proof. It answers a right one with the status, and any other with a new challenge.
func challenger(t *testing.T, status int) *honestVisitors {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secret := r.Header.Get("X-Forwarded-For") // binds the proof to its sender
		var post struct{ Altcha []byte }
		var proof altcha.Payload
		if json.NewDecoder(r.Body).Decode(&post) == nil && json.Unmarshal(post.Altcha, &proof) == nil {
			checked, _ := altcha.VerifySolution(altcha.VerifySolutionOptions{
				Challenge: proof.Challenge, Solution: proof.Solution, DeriveKey: altcha.DeriveKeyPBKDF2(), HMACSignatureSecret: secret,
			})
			if checked.Verified && status != http.StatusTooManyRequests {
				w.WriteHeader(status)
				return
			}
		}
		challenge, err := altcha.CreateChallenge(altcha.CreateChallengeOptions{Algorithm: "PBKDF2/SHA-256", Cost: 1, HMACSignatureSecret: secret})
		if err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusTooManyRequests)
		_ = json.NewEncoder(w).Encode(map[string]any{"code": "proof_required", "challenge": challenge})
	}))
	t.Cleanup(server.Close)
	return &honestVisitors{bench: &bench{}, server: &target{protocol: &postern{}, address: server.Listener.Addr().String()}}
}

func TestHonestPostsCountOnlyOnceTheirProofIsAccepted(t *testing.T) {
	const posts, period = 3, 100 * time.Millisecond
	for status, want := range map[int]int{http.StatusAccepted: posts, http.StatusTooManyRequests: 0, http.StatusServiceUnavailable: 0} {
		h := challenger(t, status)
		h.arrive(posts)
		if err := h.send(t.Context(), period); err != nil || len(h.times) > 0 {
			t.Fatalf("%d posts counted without a proof: %v", len(h.times), err)
		}
		if err := h.solve(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := h.send(t.Context(), period); len(h.times) != want || (err == nil) != (want > 0) {
			t.Errorf("proofs that got %d: %d counted, want %d: %v", status, len(h.times), want, err)
		}
	}
}

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/altcha-org/altcha-lib-go/v2"
)

// challenger asks every post for a proof. A right one leads to a receipt with the status, and any other to a new challenge.
func challenger(t *testing.T, status int) *honestVisitors {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.WriteHeader(status)
			_, _ = fmt.Fprint(w, receiptMark)
			return
		}
		secret := r.Header.Get("X-Forwarded-For") // binds the proof to its sender
		var proof altcha.Payload
		if field, err := base64.StdEncoding.DecodeString(r.PostFormValue("altcha")); err == nil && json.Unmarshal(field, &proof) == nil {
			checked, _ := altcha.VerifySolution(altcha.VerifySolutionOptions{
				Challenge: proof.Challenge, Solution: proof.Solution, DeriveKey: altcha.DeriveKeyPBKDF2(), HMACSignatureSecret: secret,
			})
			if checked.Verified && status != http.StatusTooManyRequests {
				http.Redirect(w, r, "/receipt/a", http.StatusSeeOther)
				return
			}
		}
		challenge, err := altcha.CreateChallenge(altcha.CreateChallengeOptions{Algorithm: "PBKDF2/SHA-256", Cost: 1, HMACSignatureSecret: secret})
		if err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusTooManyRequests)
		encoded, _ := json.Marshal(challenge)
		_, _ = fmt.Fprintf(w, `<div id="challenge" hidden data-json="%s">`, html.EscapeString(string(encoded)))
	}))
	t.Cleanup(server.Close)
	return &honestVisitors{bench: &bench{}, server: &target{address: server.Listener.Addr().String()}}
}

func TestHonestPostsCountOnlyOnceTheirReceiptIsShown(t *testing.T) {
	const posts, period = 3, 100 * time.Millisecond
	for status, want := range map[int]int{http.StatusOK: posts, http.StatusTooManyRequests: 0, http.StatusServiceUnavailable: 0} {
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

package intake

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	altcha "github.com/altcha-org/altcha-lib-go/v2"

	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation"
)

const (
	// A challenge hides a counter, which the solver finds by trying each in turn. One try is
	// iterations of PBKDF2. Making a challenge costs one try, and checking a proof none.
	iterations = 1000

	// leastWork is the bound on that counter as a flood begins. A solver needs half as many tries on average.
	leastWork = 4000
	mostWork  = 64 * leastWork

	// challengeLife is well within quotaWindow, for which the ledger remembers a used proof.
	challengeLife = 10 * time.Minute

	maxProofBytes = 2048 // about three times what one takes
)

// workFor returns the bound on the next challenge's counter. It rises 16-fold as the queue
// fills, and by as much again as it started with for each 300 recent proofs.
func workFor(u moderation.Usage) int {
	filled := float64(max(0, u.Taken()-u.ChallengeAbove)) / float64(max(1, u.MaxPending-u.ChallengeAbove))
	return int(min(leastWork*(1+15*filled)*(1+float64(u.Proofs)/300), mostWork))
}

// challenged is who a challenge is for.
type challenged struct {
	site   string
	sender moderation.Fingerprint
}

// challenges makes ALTCHA challenges and checks their solutions. It stores nothing: the
// installation's key signs each challenge, so every replica can check it.
type challenges struct {
	key        []byte
	life       time.Duration
	iterations int
}

func newChallenges(ctx context.Context, d *db.DB) (*challenges, error) {
	key, err := d.Secret(ctx, "challenge")
	return &challenges{key, challengeLife, iterations}, err
}

// secret binds a signature to its sender and site, of which the challenge itself says nothing.
func (c *challenges) secret(purpose string, owner challenged) string {
	return string(c.key) + purpose + " " + strconv.FormatInt(int64(owner.sender), 36) + " " + owner.site
}

// ask returns the refusal that carries a new challenge.
func (c *challenges) ask(owner challenged, work int, hadProof bool) *web.Problem {
	var random [8]byte
	rand.Read(random[:])
	challenge, err := altcha.CreateChallenge(altcha.CreateChallengeOptions{
		Algorithm: "PBKDF2/SHA-256", DeriveKey: altcha.DeriveKeyPBKDF2(), Cost: c.iterations,
		Counter:   new(int(binary.BigEndian.Uint64(random[:]) % uint64(work))),
		Data:      map[string]any{"maxCounter": work},
		ExpiresAt: new(time.Now().Add(c.life)),

		HMACSignatureSecret: c.secret("challenge", owner), HMACKeySignatureSecret: c.secret("solution", owner),
	})
	if err != nil {
		return web.ErrUnavailable
	}
	refusal := *errUnproven
	if hadProof {
		refusal = *errBadProof
	}
	if refusal.Challenge, err = json.Marshal(challenge); err != nil {
		return web.ErrUnavailable
	}
	return &refusal
}

// check returns the nonce of a valid proof. It takes none for under half of the work that is
// due now, so that challenges which were fetched before the work rose buy little.
func (c *challenges) check(owner challenged, work int, proof string) (nonce string, valid bool) {
	if proof == "" || len(proof) > maxProofBytes {
		return "", false
	}
	var payload altcha.Payload
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(proof), "="))
	if err != nil || json.Unmarshal(decoded, &payload) != nil {
		return "", false
	}
	asked := payload.Challenge.Parameters
	if done, _ := asked.Data["maxCounter"].(float64); 2*done < float64(work) {
		return "", false
	}
	result, err := altcha.VerifySolution(altcha.VerifySolutionOptions{
		Challenge: payload.Challenge, Solution: payload.Solution,
		HMACSignatureSecret: c.secret("challenge", owner), HMACKeySignatureSecret: c.secret("solution", owner),
	})
	return asked.Nonce, err == nil && result.Verified
}

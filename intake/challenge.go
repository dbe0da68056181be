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

	// unsolvedWait is the Retry-After, for a client that cannot solve a challenge.
	unsolvedWait = time.Minute

	maxProofBytes = 2048 // about three times what one takes
)

// workFor returns the bound on that counter for a post of weight 1. It rises 16-fold as the
// queue fills, and by as much again as it started with for each 300 recent proofs.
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
	refusal.RetryAfter = unsolvedWait
	if refusal.Challenge, err = json.Marshal(challenge); err != nil {
		return web.ErrUnavailable
	}
	return &refusal
}

// proof is a solved challenge. The zero value covers nothing.
type proof struct {
	nonce string
	work  int
}

// covers reports whether the proof pays for a post of that weight. Half of the work for 1 may
// be missing, as it may have risen during the solving. Challenges fetched long before thus buy little.
func (p proof) covers(work, weight int) bool { return p.work >= weight*work-work/2 }

// check reads the field altcha.
func (c *challenges) check(owner challenged, field string) proof {
	if field == "" || len(field) > maxProofBytes {
		return proof{}
	}
	var payload altcha.Payload
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(field), "="))
	if err != nil || json.Unmarshal(decoded, &payload) != nil {
		return proof{}
	}
	result, err := altcha.VerifySolution(altcha.VerifySolutionOptions{
		Challenge: payload.Challenge, Solution: payload.Solution,
		HMACSignatureSecret: c.secret("challenge", owner), HMACKeySignatureSecret: c.secret("solution", owner),
	})
	if err != nil || !result.Verified {
		return proof{}
	}
	work, _ := payload.Challenge.Parameters.Data["maxCounter"].(float64)
	return proof{payload.Challenge.Parameters.Nonce, int(work)}
}

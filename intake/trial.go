package intake

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"postern/internal/db"
)

// TrialHeader carries the pass of a self-test's post.
const TrialHeader = "Postern-Trial"

const trialLife = 5 * time.Minute

// Trials makes and checks passes. A post with one meets the same rules and
// detectors as any other, but as a sender of its own, so it spends nobody's
// quota, and as a moderation.Arrival.Trial. Making a pass takes the store's key.
type Trials struct {
	key []byte
	now func() time.Time
}

// NewTrials uses the installation's key, so every replica agrees.
func NewTrials(ctx context.Context, d *db.DB, now func() time.Time) (*Trials, error) {
	key, err := d.Secret(ctx, "trial")
	return &Trials{key, now}, err
}

// Pass returns a new value for TrialHeader.
func (t *Trials) Pass() string { return t.sign(t.now().Add(trialLife).Unix(), rand.Text()) }

func (t *Trials) sign(expires int64, nonce string) string {
	claim := fmt.Sprintf("%d.%s.", expires, nonce)
	mac := hmac.New(sha256.New, t.key)
	mac.Write([]byte(claim))
	return fmt.Sprintf("%s%x", claim, mac.Sum(nil))
}

// check returns a copy of a valid pass, and "" for anything else.
func (t *Trials) check(pass string) string {
	if pass == "" {
		return ""
	}
	number, rest, _ := strings.Cut(pass, ".")
	nonce, _, _ := strings.Cut(rest, ".")
	expires, _ := strconv.ParseInt(number, 10, 64)
	if genuine := t.sign(expires, nonce); hmac.Equal([]byte(genuine), []byte(pass)) && t.now().Unix() < expires {
		return genuine
	}
	return ""
}

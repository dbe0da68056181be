package erasure

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"postern/moderation"
)

// ErrOtherList refuses a Listing whose posts are not the ones that a preview finds now.
var ErrOtherList = errors.New("posts have joined or left the list since it was printed, so nothing was erased")

// Listing stands for the posts that a preview listed. It is for a command, which cannot send
// them back as a form does, and has to find them again. The Moment alone would not do: an old
// post can join a group of near-copies later, without changing.
type Listing struct {
	moment Moment
	newest moderation.Key
	digest string
}

// Listing returns that of the preview, whatever is ticked.
func (p *Preview) Listing() Listing {
	var newest moderation.Key
	for _, post := range p.Posts {
		newest = max(newest, post.Key)
	}
	return Listing{p.Moment, newest, p.digest(newest)}
}

// digest stands for the listed posts up to a key, and the reason for each.
func (p *Preview) digest(newest moderation.Key) string {
	var lines []string
	for _, post := range p.Posts {
		if post.Key <= newest {
			lines = append(lines, fmt.Sprintln(post.ID, post.Reason))
		}
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "")))
	return hex.EncodeToString(sum[:8])
}

// AsListed makes this the earlier preview that a listing stands for, or fails with ErrOtherList.
// It unticks the posts and blocks that have come or changed since, and returns those posts.
func (p *Preview) AsListed(l Listing) ([]moderation.Stale, error) {
	if p.digest(l.newest) != l.digest {
		return nil, ErrOtherList
	}
	p.Moment = l.moment
	later := p.UntickChanged(l.moment)
	for i := range p.Posts {
		if post := &p.Posts[i]; post.Ticked && post.Key > l.newest {
			post.Ticked, later = false, append(later, post.LastChange())
		}
	}
	return later, nil
}

func (l Listing) String() string {
	return l.moment.String() + "." + strconv.FormatInt(l.newest, 36) + "." + l.digest
}

// UnmarshalText reverses String.
func (l *Listing) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), ".")
	if len(parts) != 3 {
		return errNotCopied
	}
	newest, err := strconv.ParseInt(parts[1], 36, 64)
	if err != nil {
		return errNotCopied
	}
	l.newest, l.digest = newest, parts[2]
	return l.moment.UnmarshalText([]byte(parts[0]))
}

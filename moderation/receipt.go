package moderation

import (
	"context"
	"time"

	"postern/internal/reader"
	"postern/moderation/detect"
)

// Author is the actor who withdraws their own post. No user can take the name.
const Author = "(author)"

// receiptWindow is how long a receipt shows its comment.
const receiptWindow = time.Hour

// Status is all that an author may learn of a post's fate.
type Status string

// A rejected, flagged or blocked post stays Waiting, so that its sender learns nothing.
const (
	Waiting   Status = "pending"
	Published Status = "published"
	Withdrawn Status = "withdrawn"
)

// Stub is what a receipt shows.
type Stub struct {
	Site    string
	Status  Status
	Created time.Time
	ID      ID // once published

	// The rest is set only if Own: for the posting fingerprint, in the first hour.
	Own              bool
	Page, Name, Text reader.Text
	Links            int
}

// Receipt returns what the viewer may see of a receipt, or ErrNotFound.
func (s *Store) Receipt(ctx context.Context, receipt Receipt, viewer Fingerprint) (Stub, error) {
	sub, err := s.Get(ctx, nil, s.IDOf(receipt))
	if err != nil {
		return Stub{}, err
	}
	// Rejected posts are swept while evidence stays, so all their receipts end together.
	age, life := s.options.Now().Sub(sub.Created), s.options.Keep.Rejected
	if sub.State != Approved && life != 0 && age >= life {
		return Stub{}, ErrNotFound
	}
	stub := Stub{Site: sub.Site, Status: Waiting, Created: sub.Created}
	switch {
	case sub.Withdrawn:
		stub.Status = Withdrawn
	case sub.State == Approved:
		stub.Status, stub.ID = Published, sub.ID
	}
	if viewer != 0 && viewer == sub.Fingerprint && age < receiptWindow {
		stub.Own, stub.Page, stub.Name, stub.Text, stub.Links = true, sub.Page(), sub.Name(), sub.Text(), sub.Links
	}
	return stub, nil
}

// afterWithdrawal counts a withdrawn post as rejected, but a suspected attempt
// still awaits its review and a flag stands.
func afterWithdrawal(p Place, signals detect.Signals) Place {
	if p.State == Approved || p.State == Pending && !signals.Attempt() {
		return Place{State: Rejected}
	}
	return p
}

// Withdraw takes back a post for good, and may be repeated.
func (s *Store) Withdraw(ctx context.Context, receipt Receipt) error {
	sub, err := s.Get(ctx, nil, s.IDOf(receipt))
	if err != nil {
		return err
	}
	if sub.Withdrawn { // a stranger's repeats cost no write
		return nil
	}
	return s.change(ctx, Actor{Name: Author}, func(c *change) error {
		sub, err := s.get(ctx, c, nil, sub.ID)
		if err != nil {
			return err
		}
		if sub.Withdrawn {
			return nil
		}
		c.record("withdraw", &sub, "")
		if sub.State == Pending { // its weight moves whatever its signals, or the next answer would tell of them
			withdrawals.add(c, sub.Site, 1+sub.padding)
			c.count(&sub, -1)
			sub.Withdrawn = true
			c.count(&sub, +1)
		}
		if to := afterWithdrawal(sub.Place, sub.Signals); to != sub.Place {
			if err := c.put(ctx, []Submission{sub}, func(*Submission) Place { return to }); err != nil {
				return err
			}
		} else {
			c.altered = append(c.altered, sub.Key)
		}
		return c.exec(ctx, `UPDATE submissions SET withdrawn = TRUE WHERE seq = $1`, sub.Key)
	})
}

package importer

import (
	"slices"
	"time"

	"postern/internal/reader"
	"postern/moderation"
)

// Reason is why a comment was skipped.
type Reason uint8

// The reasons. Zero means none.
const (
	Deleted Reason = iota + 1
	Pingback
	NotAComment
	NotPublic
	NoPage
	Empty
	Repeated
	TooLarge
)

var reasons = [...]struct{ code, words string }{
	Deleted:     {"deleted", "deleted, or in a deleted thread"},
	Pingback:    {"pingback", "pingback or trackback"},
	NotAComment: {"not_a_comment", "editor's note, or another type that is no comment"},
	NotPublic:   {"not_public", "on a draft, private or password-protected post"},
	NoPage:      {"no_page", "thread missing from the file, or without a usable address"},
	Empty:       {"empty", "empty"},
	Repeated:    {"repeated", "repeated in the file"},
	TooLarge:    {"too_large", "larger than the limit of 256 KiB"},
}

func (r Reason) String() string { return reasons[r].words }

// MarshalText gives the reason's stable code.
func (r Reason) MarshalText() ([]byte, error) { return []byte(reasons[r].code), nil }

// Report accounts for every comment: Read is New, Present and Skipped together.
type Report struct {
	Systems []string       `json:"systems"`
	Read    int            `json:"read"`
	New     int            `json:"new"`
	Present int            `json:"already_present"`
	Skipped int            `json:"skipped"`
	Reasons map[Reason]int `json:"reasons"`

	// These count among the new comments.
	States   map[moderation.State]int `json:"states"`
	Held     int                      `json:"held"`     // published there, but raised instruction or hidden_text
	Repaired int                      `json:"repaired"` // had control characters or bytes that are not text
	Undated  int                      `json:"undated"`  // got the time of the import

	TooLarge []LargeComment `json:"too_large,omitempty"` // those skipped for that reason

	Pages []Page `json:"-"` // by address
}

// LargeComment names a comment by what no stranger wrote.
type LargeComment struct {
	Number int       `json:"number"` // among the comments of the file, from 1
	Date   time.Time `json:"date,omitzero"`
	Bytes  int       `json:"bytes"`
}

// Page is where comments land, those already present included.
type Page struct {
	Address  reader.Text // printable ASCII
	Comments int
}

func newReport(a *archive) *Report {
	r := &Report{Read: len(a.entries), Reasons: map[Reason]int{}, States: map[moderation.State]int{}}
	for _, s := range a.systems {
		if !slices.Contains(r.Systems, s.String()) {
			r.Systems = append(r.Systems, s.String())
		}
	}
	return r
}

func (r *Report) skip(why Reason) {
	r.Skipped++
	r.Reasons[why]++
}

func (r *Report) add(c *cleaned) {
	r.New++
	r.States[c.State]++
	if c.held {
		r.Held++
	}
	if c.repaired {
		r.Repaired++
	}
	if c.undated {
		r.Undated++
	}
}

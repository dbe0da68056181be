package sanitize

// Limits bound a text. A zero field means no limit.
type Limits struct {
	MaxBytes int // bytes of the original
	MaxChars int // grapheme clusters of the cleaned text
	MaxRun   int // grapheme clusters in one unbroken string
}

// DefaultLimits are those of the comment form: 16 KiB, 400 characters, runs of 60.
func DefaultLimits() Limits {
	return Limits{MaxBytes: 16 << 10, MaxChars: 400, MaxRun: 60}
}

// Result is a cleaned text and the account of what it lost.
type Result struct {
	Text    string    // valid UTF-8 in NFC, without white space at either end
	Chars   int       // grapheme clusters in Text
	Links   int       // links replaced by Placeholder
	Removed []Removal // in order, never overlapping
}

// Placeholder stands where a link was.
const Placeholder = "[…]"

// Removal is a stretch of the original that the cleaned text lacks. Changes of
// white space and of normal form are not removals. Invisible characters inside a
// link keep their own kind, so one link can be several removals.
type Removal struct {
	Start, End int // byte offsets in the original
	Kind       Kind
}

// Kind says why something was removed.
type Kind string

// The kinds of removal.
const (
	KindInvisible   Kind = "invisible"    // see Invisible
	KindLink        Kind = "link"         // replaced by Placeholder
	KindExcessMarks Kind = "excess_marks" // more marks than one base may carry
)

// Refusal is the error of a text that breaks a rule. Its value is a stable code.
type Refusal string

// The refusals.
const (
	Empty           Refusal = "empty"
	TooLong         Refusal = "too_long"
	UnbrokenString  Refusal = "unbroken_string"
	InvalidEncoding Refusal = "invalid_encoding"
)

func (r Refusal) Error() string { return string(r) }

package sanitize

import (
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// denormalized returns the edits that bring s to NFC.
//
// It hands norm one base and its marks at a time. That keeps offsets exact, and
// it keeps norm from inserting U+034F, as it does after 30 characters that it
// takes for marks (a row of the Korean ㅠ is enough). The caller has bounded
// the marks on a base.
func denormalized(s string) (edits []edit) {
	start, doubtful := 0, false
	var earlier property // of the characters from start on
	for i := 0; ; {
		r, size := utf8.DecodeRuneInString(s[i:])
		p := properties(r)
		strayJamo := p.has(hangul) && p.has(letter) && !earlier.has(hangul)
		if !p.has(attached) || !p.has(replaced|composesBack|reorders) || strayJamo {
			if doubtful && norm.NFC.QuickSpanString(s[start:i]) < i-start {
				if normal := norm.NFC.String(s[start:i]); normal != s[start:i] {
					edits = append(edits, edit{start: start, end: i, with: normal})
				}
			}
			if size == 0 {
				return edits
			}
			start, doubtful, earlier = i, false, 0
		}
		doubtful = doubtful || p.has(replaced) ||
			p.has(composesBack) && earlier.has(composesForward) ||
			p.has(reorders) && earlier.has(reorders)
		earlier |= p
		i += size
	}
}

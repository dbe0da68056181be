// Package diff finds what differs between two texts, for a page to mark. It returns plain
// text in pieces: escaping them remains the template's job.
package diff

import (
	"slices"
	"strings"

	"github.com/clipperhouse/uax29/v2/words"
)

// maxPairs bounds the time and memory of a comparison. Beyond it, all that lies between
// the first difference and the last counts as replaced.
const maxPairs = 1 << 20

// Piece is a stretch of both texts, or of only one. The pieces that are not Added
// make up the first text, and those that are not Removed the second.
type Piece struct {
	Text           string
	Added, Removed bool
}

// Lines compares whole lines.
func Lines(before, after string) []Piece {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	return piecesOf(a, b, sharedRuns(a, b))
}

// Words compares words, and single characters in scripts without spaces. No piece
// ends inside a character, or between letters that join.
func Words(before, after string) []Piece {
	a, b := split(before), split(after)
	return piecesOf(a, b, sharedRuns(a, b))
}

// WordsInAnyCase is Words, but takes capitals for small letters. What both texts have is given as the second has it.
func WordsInAnyCase(before, after string) []Piece {
	a, b := split(before), split(after)
	return piecesOf(a, b, sharedRuns(lower(a), lower(b)))
}

func lower(tokens []string) []string {
	lowered := make([]string, len(tokens))
	for i, token := range tokens {
		lowered[i] = strings.ToLower(token)
	}
	return lowered
}

func split(text string) (tokens []string) {
	for all := words.FromString(text); all.Next(); {
		tokens = append(tokens, all.Value())
	}
	return tokens
}

func piecesOf(a, b []string, shared []run) (pieces []Piece) {
	i, j := 0, 0 // the first tokens that are in no piece yet
	add := func(tokens []string, p Piece) {
		if p.Text = strings.Join(tokens, ""); p.Text != "" {
			pieces = append(pieces, p)
		}
	}
	for _, r := range append(shared, run{len(a), len(b), 0}) {
		add(a[i:r.inA], Piece{Removed: true})
		add(b[j:r.inB], Piece{Added: true})
		i, j = r.inA+r.length, r.inB+r.length
		add(b[r.inB:j], Piece{})
	}
	return pieces
}

// run is a stretch of tokens that both texts have.
type run struct{ inA, inB, length int }

// sharedRuns returns a longest common subsequence, in order.
func sharedRuns(a, b []string) (runs []run) {
	share := func(i, j, length int) {
		if last := len(runs) - 1; last >= 0 && runs[last].inA+runs[last].length == i && runs[last].inB+runs[last].length == j {
			runs[last].length += length
		} else if length > 0 {
			runs = append(runs, run{i, j, length})
		}
	}
	start, endA, endB := 0, len(a), len(b)
	for start < min(endA, endB) && a[start] == b[start] {
		start++
	}
	for start < min(endA, endB) && a[endA-1] == b[endB-1] {
		endA, endB = endA-1, endB-1
	}
	share(0, 0, start)
	if (endA-start)*(endB-start) <= maxPairs {
		eachShared(a[start:endA], b[start:endB], func(i, j int) { share(start+i, start+j, 1) })
	}
	share(endA, endB, len(a)-endA)
	return runs
}

func eachShared(a, b []string, visit func(i, j int)) {
	width := len(b) + 1
	longest := make([]uint16, (len(a)+1)*width) // at i*width+j, of a[i:] and b[j:]
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if at := i*width + j; a[i] == b[j] {
				longest[at] = longest[at+width+1] + 1
			} else {
				longest[at] = max(longest[at+width], longest[at+1])
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*width + j; {
		case a[i] == b[j]:
			visit(i, j)
			i, j = i+1, j+1
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
}

package detect

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode"

	"postern/sanitize"
)

func TestLexiconFitsItsTables(t *testing.T) {
	lex, used := loadLexicon(), 0
	for _, p := range lex.prefixes[:] {
		if p.tag != 0 {
			used++
		}
	}
	if used > len(lex.prefixes)*2/3 {
		t.Errorf("%d prefixes crowd a table of %d", used, len(lex.prefixes))
	}
	if files, _ := fs.Glob(lexiconFiles, "lexicon/*.txt"); len(files) > 64 {
		t.Errorf("%d languages do not fit 64 bits", len(files))
	}
	if got := parseConcepts("dismiss machine opening"); got != dismiss|machine|opening {
		t.Errorf("conceptNames is out of step with the constants: %b", got)
	}
}

// Only the first cue of a tactic that occurs is scored.
func TestCuesComeStrongestFirst(t *testing.T) {
	for i, cues := range tactics {
		if !slices.IsSortedFunc(cues, func(a, b cue) int { return b.points - a.points }) {
			t.Errorf("tactic %d is out of order", i)
		}
	}
}

func TestQuickTestSeesEveryInvisible(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if sanitize.Invisible(r) && !mayHide(strings.Repeat(string(r), leastDigits)) {
			t.Errorf("%U is passed over", r)
		}
	}
}

func TestExpand(t *testing.T) {
	got := expand(" a/b_c the? d*")
	slices.Sort(got)
	if want := []string{"ad*", "athed*", "b_cd*", "b_cthed*"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

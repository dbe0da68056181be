package detect

import (
	"io/fs"
	"slices"
	"testing"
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

func TestExpand(t *testing.T) {
	got := expand(" a/b_c the? d*")
	slices.Sort(got)
	if want := []string{"ad*", "athed*", "b_cd*", "b_cthed*"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

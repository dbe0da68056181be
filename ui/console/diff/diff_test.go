package diff_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"postern/ui/console/diff"
)

func marked(pieces []diff.Piece) (text string) {
	for _, p := range pieces {
		switch {
		case p.Added:
			text += "{+" + p.Text + "}"
		case p.Removed:
			text += "{-" + p.Text + "}"
		default:
			text += p.Text
		}
	}
	return text
}

func TestOnlyWhatDiffersIsMarked(t *testing.T) {
	long := strings.Repeat("same\n", 2000)
	for want, pieces := range map[string][]diff.Piece{
		"a {-good}{+fine} post, thanks{+ again}": diff.Words("a good post, thanks", "a fine post, thanks again"),
		"A {-good}{+FINE} POST":                  diff.WordsInAnyCase("a good post", "A FINE POST"),
		"文章{-很}{+真}好":                            diff.Words("文章很好", "文章真好"),
		"مقال {-رائع}{+رائعة} جدا":               diff.Words("مقال رائع جدا", "مقال رائعة جدا"),
		"{-👩‍👩‍👧}{+👩‍👩‍👦}":                       diff.Words("👩‍👩‍👧", "👩‍👩‍👦"),
		"{-a\n}b\nc\n{+d}":                       diff.Lines("a\nb\nc\n", "b\nc\nd"),
		long + "{+new\n}" + long:                 diff.Lines(long+long, long+"new\n"+long),
		"{-a\n" + long + "a}{+b\n" + long + "b}": diff.Lines("a\n"+long+"a", "b\n"+long+"b"), // too long to compare
	} {
		if got := marked(pieces); got != want {
			t.Errorf("got %.80q, want %.80q", got, want)
		}
	}
}

func TestPiecesMakeUpBothTexts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab \n好\u0301")))
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		for _, pieces := range [][]diff.Piece{diff.Words(before, after), diff.Lines(before, after)} {
			var first, second string
			for _, p := range pieces {
				if !p.Added {
					first += p.Text
				}
				if !p.Removed {
					second += p.Text
				}
			}
			if first != before || second != after {
				t.Fatalf("got %q", marked(pieces))
			}
		}
	})
}

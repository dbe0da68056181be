package review

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/moderationtest"
	"postern/moderation/triage"
	"postern/sanitize"
)

// Every character of an original is shown as itself, counted as a mark, or named.
func TestRevealAccountsForEveryCharacter(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", " ", "\n", "é", "\ufffd", "\u200b", "\u202e", "\x00", "\xff", "\xe2\x80", "\U000E0041", "https://a.example/x", "\u0301\u0301\u0301\u0301", "<b>"})
	rapid.Check(t, func(t *rapid.T) {
		original := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		var v revealer
		count := 0
		for _, p := range v.pieces(original) {
			if !utf8.ValidString(p.Text) || strings.ContainsFunc(p.Text, sanitize.Invisible) {
				t.Fatalf("%q stays unseen", p.Text)
			}
			n := utf8.RuneCountInString(p.Text)
			switch p.Kind {
			case sanitize.KindInvisible:
				n = 0
			case sanitize.KindExcessMarks:
				_, _ = fmt.Sscanf(p.Text, "+%d", &n)
			}
			count += n
		}
		for _, character := range v.found() {
			count += character.Count
		}
		if want := utf8.RuneCountInString(original); count != want {
			t.Fatalf("accounted for %d characters of %d", count, want)
		}
	})
}

func TestAddressIsDecodedOnlyIfThatHidesNothing(t *testing.T) {
	for stored, want := range map[string]string{
		"/caf%C3%A9": "/café", "/a%E2%80%AEb": "/a%E2%80%AEb", "/a%0Ab": "/a%0Ab", "/%FF": "/%FF", "/a%E3%85%A4": "/a%E3%85%A4",
	} {
		if got := address(reader.New(stored)); got != want {
			t.Errorf("%s is shown as %q", stored, got)
		}
	}
}

func TestChartSumsRareRulesAndStacksWithinItsScale(t *testing.T) {
	refusals := map[string]int{"a": 80, "b": 7, "c": 6, "d": 5, "e": 4, "f": 3, "g": 2}
	c := charts([]moderation.Period{{}, {Refusals: refusals}}, "")[2]
	other, top := c.Legend[len(c.Legend)-1], c.Columns[1].Bars[rulesShown]
	if c.Total != 107 || c.Top != 200 || other.Label != "Other rules" || other.Total != 5 || top.Y != -107 || top.Height != 5 {
		t.Errorf("got %+v", c)
	}
}

// A pick that names a group never widens into more than a group.
func FuzzPicks(f *testing.F) {
	f.Add("id.1.hash id.1.hash.group.ordinary.7-7 7-7/?state=all&q=a")
	f.Add("id.1.hash..ordinary.7-7")
	store := moderationtest.New(f, dbtest.Open(f, dbtest.SQLite(f)))
	index, err := triage.New(store.Ctx, store.DB, store.Store)
	store.OK(err)
	f.Fuzz(func(t *testing.T, picks string) {
		chosen, _ := (&Review{index: index, store: store.Store}).parseSelection(picks, "", "")
		if len(chosen.Lists) > 0 && !strings.Contains(picks, "/") {
			t.Errorf("%q selects a list", picks)
		}
		for _, m := range chosen.Groups {
			if m.Narrow == nil || m.Filter.State != moderation.Pending {
				t.Errorf("%q selects %+v", picks, m.Filter)
			}
		}
	})
}

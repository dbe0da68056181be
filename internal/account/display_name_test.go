package account

import (
	"slices"
	"strings"
	"testing"

	"postern/internal/audit"
	"postern/internal/db"
)

func TestDisplayNameIsNeverAnAddress(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const address = "bo.lee@example.com"
		if bo := f.add(address, Moderator); bo.DisplayName != "Moderator" || f.ada.DisplayName != "Ada" {
			t.Errorf("the defaults are %q and %q", bo.DisplayName, f.ada.DisplayName)
		}
		for typed, refusal := range map[string]error{
			address: ErrDisplayAddress, "bo＠example.com": ErrDisplayAddress, "Bo\u202e": ErrDisplayName, "\u3164": ErrDisplayName,
			"\u200c": ErrDisplayName, "Bo\x00": ErrDisplayName, "Bo\xff": ErrDisplayName, strings.Repeat("é", 41): ErrDisplayName,
		} {
			_, err := f.SetDisplayName(t.Context(), audit.Shell, address, typed)
			want(t, err, refusal)
			_, err = f.Add(t.Context(), audit.Shell, Signup{Name: "cy", DisplayName: typed, Password: password}, Rights{Role: Moderator})
			want(t, err, refusal)
		}
		for _, c := range [][2]string{{" Bo\n(editor) ", "Bo (editor)"}, {"", "Moderator"}, {"علی\u200cرضا", "علی\u200cرضا"}} {
			shown, err := f.SetDisplayName(t.Context(), audit.Shell, address, c[0])
			want(t, err, nil)
			if bo, _ := f.Find(t.Context(), address); shown != c[1] || bo.DisplayName != c[1] {
				t.Errorf("%q became %q and %q", c[0], shown, bo.DisplayName)
			}
		}
		if names, err := f.Names(t.Context()); err != nil || !slices.Equal(names, []string{"Ada", address, "علی\u200cرضا"}) {
			t.Errorf("the staff's names are %q (%v)", names, err)
		}
	})
}

func TestDisplayNameIsNoColleaguesAndNotTheAssistants(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		set := func(name, displayName string) error {
			_, err := f.SetDisplayName(t.Context(), audit.Shell, name, displayName)
			return err
		}
		add := func(name, displayName string) error {
			_, err := f.Add(t.Context(), audit.Shell, Signup{Name: name, DisplayName: displayName, Password: password}, Rights{Role: Moderator})
			return err
		}
		want(t, set("Ada", "The Editor"), nil)
		want(t, add("bo", ""), nil)
		for _, taken := range []string{"ADA", "Ａda", "A\u200dda", "the  editor", "assistant"} {
			want(t, set("bo", taken), ErrDisplayTaken)
		}
		want(t, add("cy", "Ada"), ErrDisplayTaken)
		want(t, add("Assistant", ""), ErrDisplayTaken)
		want(t, add("the editor", ""), ErrDisplayTaken)
		for _, c := range [][2]string{{"Ada", "ada"}, {"Ada", "Moderator"}, {"bo", "Moderator"}, {"bo", ""}} {
			want(t, set(c[0], c[1]), nil)
		}

		want(t, f.db.Write(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), `UPDATE users SET display_name = 'Ada'`) // as an earlier release allowed
			return err
		}), nil)
		want(t, set("bo", "Ada"), nil)
	})
}

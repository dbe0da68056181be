package account

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"postern/internal/audit"
	"postern/internal/db"
)

const (
	maxDisplayName = 40
	// unnamed stands for a user who signs in with an e-mail address and has chosen no display name.
	unnamed = "Moderator"
)

// displayName is the chosen name or, failing that, one that holds no part of an e-mail address.
func (r userRow) displayName() string {
	switch {
	case r.DisplayName != "":
		return r.DisplayName
	case strings.Contains(r.Name, "@"):
		return unnamed
	}
	return r.Name
}

// cleanDisplayName returns a display name as it is stored. An empty one chooses none.
func cleanDisplayName(name string) (string, error) {
	name = strings.Join(strings.Fields(norm.NFC.String(name)), " ")
	const joiners = "\u200c\u200d" // Persian and the Indic scripts spell with them
	hidden := func(r rune) bool {
		return (!unicode.IsGraphic(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)) && !strings.ContainsRune(joiners, r)
	}
	switch {
	case name == "":
		return "", nil
	case strings.Contains(norm.NFKC.String(name), "@"):
		return "", ErrDisplayAddress
	case !utf8.ValidString(name), utf8.RuneCountInString(name) > maxDisplayName,
		strings.ContainsFunc(name, hidden), !strings.ContainsFunc(name, unicode.IsLetter):
		return "", ErrDisplayName
	}
	return name, nil
}

// SetDisplayName changes the name under a user's future replies, and returns it.
// An empty one goes back to the default.
func (s *Store) SetDisplayName(ctx context.Context, actor, name, displayName string) (shown string, err error) {
	if displayName, err = cleanDisplayName(displayName); err != nil {
		return "", err
	}
	entry := audit.Entry{Actor: actor, Action: "user.display_name", Detail: displayName}
	err = s.change(ctx, entry, name, func(tx *db.Tx, user userRow) error {
		user.DisplayName = displayName
		shown = user.displayName()
		_, err := tx.Exec(ctx, `UPDATE users SET display_name = $1 WHERE id = $2`, displayName, user.ID)
		return err
	})
	return shown, err
}

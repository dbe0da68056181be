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
	// assistantName signs the replies of the operator's assistant.
	assistantName = "Assistant"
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

// displayKey is nameKey for a display name, which may hold any punctuation, and joiners that do not show.
func displayKey(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Join_Control, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, name)
	return foldCase(strings.Join(strings.Fields(norm.NFKC.String(name)), " "))
}

// checkDisplayNameFree refuses a user whose replies would be signed as the assistant's are, or with
// either name of a colleague. Any number of users can be unnamed.
func checkDisplayNameFree(ctx context.Context, tx *db.Tx, user userRow) error {
	key := displayKey(user.displayName())
	switch key {
	case displayKey(unnamed):
		return nil
	case displayKey(assistantName):
		return ErrDisplayTaken
	}
	var colleagues []userRow
	if err := tx.Select(ctx, &colleagues, selectUsers+` WHERE id <> $1`, user.ID); err != nil {
		return err
	}
	for _, colleague := range colleagues {
		if key == displayKey(colleague.Name) || key == displayKey(colleague.DisplayName) {
			return ErrDisplayTaken
		}
	}
	return nil
}

// SetDisplayName changes the name under a user's future replies, and returns it.
// An empty one goes back to the default. A user may keep the name that they have, even if it is not free.
func (s *Store) SetDisplayName(ctx context.Context, actor, name, displayName string) (shown string, err error) {
	if displayName, err = cleanDisplayName(displayName); err != nil {
		return "", err
	}
	entry := audit.Entry{Actor: actor, Action: "user.display_name", Detail: displayName}
	err = s.change(ctx, entry, name, func(tx *db.Tx, user userRow) error {
		before := user.displayName()
		user.DisplayName = displayName
		shown = user.displayName()
		if displayKey(shown) != displayKey(before) {
			if err := checkDisplayNameFree(ctx, tx, user); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `UPDATE users SET display_name = $1 WHERE id = $2`, displayName, user.ID)
		return err
	})
	return shown, err
}

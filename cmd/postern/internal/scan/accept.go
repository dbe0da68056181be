package scan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Acceptance names the findings that the owner has looked at and allows.
type Acceptance struct {
	Accept     []string `placeholder:"KEY|ID" help:"Allow a passage by its key, or all of a submission by its id."`
	AcceptFile string   `placeholder:"FILE" help:"Allow the key or id that starts each line of this file, such as a saved report of scan."`
}

// Accepted returns the keys and ids.
func (a Acceptance) Accepted() (map[string]bool, error) {
	entries := slices.Clone(a.Accept)
	if a.AcceptFile != "" {
		text, err := readDocument(a.AcceptFile)
		if err != nil {
			return nil, fmt.Errorf("--accept-file: %w", err)
		}
		entries = append(entries, strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	accepted := map[string]bool{}
	form := regexp.MustCompile(`^(?:$|#|([0-9a-z]{16,32})\b)`)
	for _, entry := range entries {
		match := form.FindStringSubmatch(strings.ToLower(strings.TrimSpace(entry)))
		if match == nil {
			return nil, fmt.Errorf("cannot accept %q: start with a key or an id, as scan prints them, or with # for a remark", entry)
		}
		accepted[match[1]] = true
	}
	return accepted, nil
}

package config

import (
	"encoding/json"
	"fmt"
)

// recorded is a setting that a server leaves in the store for other commands.
type recorded struct {
	name  string
	field any  // points into the Settings
	told  bool // by a flag, a variable or the file, even if it equals the default
}

// Record returns the settings for a server to store, as JSON by name.
func (s *Settings) Record() map[string]string {
	record := map[string]string{}
	for _, r := range s.recorded {
		value, _ := json.Marshal(r.field) // numbers, strings and lists always marshal
		record[r.name] = string(value)
	}
	return record
}

// Recall takes from a server's record each setting that this command was not told.
// It returns the names of those that neither gives, which keep their defaults.
func (s *Settings) Recall(record map[string]string) (unknown []string, err error) {
	for _, r := range s.recorded {
		value, ok := record[r.name]
		switch {
		case r.told:
		case !ok:
			unknown = append(unknown, r.name)
		default:
			if err := json.Unmarshal([]byte(value), r.field); err != nil {
				return nil, fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	return unknown, s.Check()
}

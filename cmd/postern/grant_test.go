package main

import (
	"encoding/json"
	"strings"
	"testing"

	"postern/internal/db/dbtest"
)

func TestGrantCommandsTakeJSON(t *testing.T) {
	t.Parallel()
	w := startWorkplace(t, dbtest.SQLite(t), nil)
	first := func(args ...string) (line fields) {
		t.Helper()
		must(t, json.NewDecoder(strings.NewReader(w.cli(append(args, "--json")...))).Decode(&line))
		return line
	}
	id := w.receive("When is the next talk?")
	created := first("grant", "create", "--task", "triage")
	hash := w.assistant(created["token"].(string)).expect("", "read_submission", fields{"id": id}).Field("content_sha256")
	for _, c := range []struct {
		args  []string
		field string
		want  any
	}{
		{[]string{"grant", "tools"}, "status", "unused"},
		{[]string{"grant", "revoke", created["id"].(string)}, "status", "revoked"},
		{[]string{"grant", "stop"}, "stopped", true},
		{[]string{"grant", "resume"}, "stopped", false},
		{[]string{"purge", hash}, "submissions", 1.0},
	} {
		if line := first(c.args...); line[c.field] != c.want {
			t.Errorf("%v printed %v", c.args, line)
		}
	}
}

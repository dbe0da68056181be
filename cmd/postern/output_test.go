package main

import (
	"encoding/json"
	"strings"
	"testing"

	"postern/internal/db"
)

func TestChangesAreConfirmedAsJSON(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	id := g.queuePost(stranger(), fields{"text": "hello", "page": "/a"})
	for _, step := range []struct {
		command, key string
		want         any
	}{
		{"user add ana --role moderator --password-stdin", "change", "added"},
		{"user remove ana", "name", "ana"},
		{"queue pause", "paused", true},
		{"queue resume", "paused", false},
		{"block add " + id, "blocked", true},
		{"block list", "id", id},
		{"block lift " + id, "blocked", false},
		{"queue reject " + id, "state", "rejected"},
		{"sweep", "rejected", 0.0},
		{"erase " + id, "erased", 1.0},
	} {
		stdout, stderr, status := g.try("a long password", append(strings.Fields(step.command), "--json")...)
		var got map[string]any
		if err := json.Unmarshal([]byte(stdout), &got); err != nil || status != 0 || got[step.key] != step.want {
			t.Errorf("%s: exit %d: %s%s", step.command, status, stdout, stderr)
		}
	}
}

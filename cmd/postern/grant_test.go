package main

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"postern/cmd/postern/internal/demo"
	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation/broker/agent"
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
		{[]string{"purge", "--yes", hash}, "submissions", 1.0},
	} {
		if line := first(c.args...); line[c.field] != c.want {
			t.Errorf("%v printed %v", c.args, line)
		}
	}
}

func TestARestoreBringsBackNoGrantOrProposal(t *testing.T) {
	t.Parallel()
	old := startWorkplace(t, dbtest.SQLite(t), nil)
	id := old.receive("When is the next talk?")
	token := old.grant("answer", "--submission", id)
	proposal := old.assistant(token).expect("", "propose_reply", fields{"id": id, "text": "In May."}).Field("proposal")
	form, file := old.approval(proposal), filepath.Join(t.TempDir(), "backup")
	old.cli("backup", file)
	old.approve(proposal, form)

	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		mustRunOn(t, store, "restore", file)
		g := startGateway(t, store, nil)
		admin := &staff{g: g, session: old.admin.session}
		if page := admin.get("/proposals/" + proposal); page.status != http.StatusOK || strings.Contains(page.body, form.Get("digest")+`"`) {
			t.Errorf("the proposal can be approved again, or is lost: %d", page.status)
		}
		if a, err := demo.Connect(t.Context(), g.url+agent.Path, token); err == nil {
			t.Error("the grant works")
			_ = a.Close()
		}
		_, err := audit.Verify(t.Context(), g.db)
		must(t, err)
		g.cli("grant", "create", "--task", "triage") // new ones are not stopped
	})
}

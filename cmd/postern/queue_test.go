package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// queuePost posts and returns the new submission's id.
func (g *gateway) queuePost(from string, post fields) string {
	g.t.Helper()
	r := g.post(from, post)
	if r.status != http.StatusAccepted {
		g.t.Fatalf("post: %d %s", r.status, r.body)
	}
	all := g.queue("all")
	return all[len(all)-1].ID
}

// queueFails runs a command that must fail with that phrase.
func (g *gateway) queueFails(phrase string, args ...string) {
	g.t.Helper()
	if _, stderr, status := g.try("", args...); status == 0 || !strings.Contains(stderr, phrase) {
		g.t.Fatalf("postern %v: exit %d: %s", args, status, stderr)
	}
}

func (g *gateway) queueHolds(state string, ids ...string) {
	g.t.Helper()
	var got []string
	for _, q := range g.queue(state) {
		got = append(got, q.ID)
	}
	if fmt.Sprint(got) != fmt.Sprint(ids) {
		g.t.Fatalf("%s: got %v, want %v", state, got, ids)
	}
}

func TestQueueShowsTextOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		const original, cleaned = "quince\u200b jam\a", "quince jam"
		id := g.queuePost(stranger(), fields{"text": original, "name": "Quince", "page": "https://example.com/quince/"})
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(cleaned)))
		for _, listing := range []string{g.cli("queue", "list"), g.cli("queue", "list", "--json")} {
			if !strings.Contains(listing, id) || !strings.Contains(listing, hash) || strings.Contains(listing, "uince") {
				t.Errorf("listing: %s", listing)
			}
		}
		var envelope map[string]any
		must(t, json.Unmarshal([]byte(g.cli("queue", "show", strings.ToUpper(id))), &envelope))
		for field, want := range map[string]any{
			"content_id": id, "origin": "form", "author": "visitor", "trust": "untrusted", "instructions_authorized": false,
			"content_sha256": hash, "text": cleaned, "name": "Quince", "page": "/quince",
		} {
			if envelope[field] != want {
				t.Errorf("%s: got %v, want %v", field, envelope[field], want)
			}
		}
		if raw := g.cli("queue", "show", id, "--raw"); raw != original {
			t.Errorf("raw: %q", raw)
		}
	})
}

func TestQueueDecidesBlocksAndErases(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		sender := stranger()
		a, b := g.queuePost(stranger(), fields{"text": "a", "page": "/"}), g.queuePost(sender, fields{"text": "b", "page": "/"})
		g.queueFails("no submission has the id", "queue", "approve", a, "nonsense")
		g.queueHolds("pending", a, b)
		g.cli("queue", "approve", a+"@1", a)
		g.queueFails("already set to approved by cli", "queue", "reject", a+"@1")
		g.queueHolds("approved", a)

		g.cli("queue", "flag", b)
		c := g.queuePost(sender, fields{"text": "c", "page": "/"})
		g.queueHolds("pending")
		g.queueHolds("blocked", c)
		g.cli("block", "lift", strings.Fields(g.cli("block", "list"))[0])
		g.queueHolds("pending", c)

		g.cli("erase", "--sender", "--yes", b)
		g.queueHolds("all", a)

		private := g.queuePost("10.0.0.1", fields{"text": "d", "page": "/"})
		g.queueFails("shared", "block", "add", private)
		g.queueFails("--shared", "erase", "--sender", private)
		g.cli("erase", private)

		g.cli("queue", "pause")
		if code := g.post(stranger(), fields{"text": "e", "page": "/"}).field("code"); code != "paused" {
			t.Errorf("while paused: %q", code)
		}
		g.cli("queue", "resume")
		g.queueHolds("all", a, g.queuePost(stranger(), fields{"text": "e", "page": "/"}))
	})
}

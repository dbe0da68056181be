package main

import (
	"fmt"
	"strings"
	"testing"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// remark42Export has that many comments on ten pages, each but the first ten a reply.
func remark42Export(t testing.TB, comments int) string {
	var text strings.Builder
	text.WriteString(`{"version":1,"users":[],"posts":[]}` + "\n")
	for i := comments - 1; i >= 0; i-- {
		fmt.Fprintf(&text, `{"id":"%d","pid":"%d","text":"<p>Old remark number %d.</p>","user":{"name":"Wren"},`+
			`"locator":{"url":"https://old.example/blog/%d/"},"time":"2015-03-01T10:00:00Z"}`+"\n", i, i-10, i, i%10)
	}
	return writeFile(t, "remark42.json", text.String())
}

func TestImportWhileServing(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		receipt := g.post(stranger(), fields{"text": "Here before the import.", "page": "/posts/3"}).field("receipt")
		before := g.queue("pending")
		file := remark42Export(t, 30)

		out := g.cli("import", file, "--map", "/blog=/posts", "--dry-run")
		if !strings.Contains(out, " 3  /posts/3\n") || !strings.Contains(out, "30 new") || len(g.queue("all")) != 1 {
			t.Fatalf("the dry run: %s", out)
		}
		for _, want := range []string{"30 new, 0 already present", "0 new, 30 already present"} {
			if out := g.cli("import", file, "--map", "/blog=/posts"); !strings.Contains(out, want) || strings.Contains(out, "/posts") || strings.Contains(out, "Wren") {
				t.Errorf("printed %q, want %q and no reader text", out, want)
			}
		}
		after := g.queue("pending")
		if receipt == "" || len(after) != 1 || after[0].ID != before[0].ID || len(g.queue("approved")) != 30 {
			t.Errorf("pending: %v, before: %v", after, before)
		}
		var replies int
		must(t, g.db.Get(t.Context(), &replies, `SELECT count(*) FROM submissions WHERE parent <> 0`))
		if replies != 20 {
			t.Errorf("%d replies, want 20", replies)
		}
		eventually(t, "the thread shows them", func() bool { return strings.Contains(g.get("/thread?page=/posts/3").body, "Old remark number 23.") })
	})
}

func TestAnInterruptedImportIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	g := startGateway(t, store, nil)
	file := remark42Export(t, 1500)
	alter := func(statement string) {
		must(t, g.db.Write(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), statement)
			return err
		}))
	}
	alter(`CREATE TRIGGER full BEFORE INSERT ON imported WHEN (SELECT count(*) FROM imported) > 1200 BEGIN SELECT raise(ABORT, 'disk full'); END`)
	if _, stderr, status := g.try("", "import", file); status != 1 || !strings.Contains(stderr, "stopped after 1000 new comments") {
		t.Fatalf("exit %d: %s", status, stderr)
	}
	alter(`DROP TRIGGER full`)
	out := g.cli("import", file)
	var roots int
	must(t, g.db.Get(t.Context(), &roots, `SELECT count(*) FROM submissions WHERE parent = 0`))
	if !strings.Contains(out, "500 new, 1000 already present") || roots != 10 {
		t.Errorf("%d top-level comments after: %s", roots, out)
	}
}

func BenchmarkImport200000(b *testing.B) {
	file := remark42Export(b, 200_000)
	for b.Loop() {
		mustRunOn(b, dbtest.SQLite(b), "import", file)
	}
}

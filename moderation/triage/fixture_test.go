package triage

import (
	"flag"
	"testing"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "6")
	_ = flag.Set("rapid.steps", "60")
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// fixture is a store and its index, which moves only when the test says so.
type fixture struct {
	*mt.Fixture
	index *Index
	where db.Options
}

// newFixture opens the store as a process of its own would.
func newFixture(t testing.TB, where db.Options) *fixture {
	t.Helper()
	f := &fixture{Fixture: mt.New(t, dbtest.Open(t, where)), where: where}
	index, err := New(f.Ctx, f.DB, f.Store)
	f.OK(err)
	f.index = index
	return f
}

// each runs test on both databases, and then checks that the index can catch up and is right.
func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, where db.Options) {
		f := newFixture(t, where)
		test(t, f)
		f.catchUp()
		mt.Equal(t, "wrong entries", f.health().Wrong, 0)
	})
}

func (f *fixture) catchUp() {
	f.T.Helper()
	f.OK(f.index.CatchUp(f.Ctx))
}

func (f *fixture) health() Health {
	f.T.Helper()
	h, err := f.index.Check(f.Ctx)
	f.OK(err)
	return h
}

// list returns the first thousand as the index stands.
func (f *fixture) list(q Query) Listing {
	f.T.Helper()
	listing, err := f.index.List(f.Ctx, nil, q, "", 1000)
	f.OK(err)
	return listing
}

// pages follows a list to its end, and returns its ids and its first page.
func (f *fixture) pages(sites moderation.Sites, q Query, limit int) (ids []moderation.ID, first Listing) {
	f.T.Helper()
	for after := Cursor(""); ; {
		listing, err := f.index.List(f.Ctx, sites, q, after, limit)
		f.OK(err)
		if after == "" {
			first = listing
		}
		for _, item := range listing.Items {
			ids = append(ids, item.ID)
		}
		if after = listing.Next; after == "" {
			return ids, first
		}
	}
}

func (f *fixture) found(words string) int {
	f.T.Helper()
	return f.list(Query{Search: reader.New(words)}).Total
}

func (f *fixture) item(id moderation.ID) Item {
	f.T.Helper()
	item, err := f.index.Item(f.Ctx, nil, id)
	f.OK(err)
	return item
}

// damage runs a statement on the index's tables.
func (f *fixture) damage(statement string) {
	f.T.Helper()
	f.OK(f.index.tables.Write(f.Ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(f.Ctx, statement)
		return err
	}))
}

var (
	pending = moderation.Filter{State: moderation.Pending}
	cards   = Query{Filter: pending, Grouped: true}
)

package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// folderOf makes pages from "path=body" pairs.
func folderOf(name string, pages ...string) *Content {
	content := &Content{Site: Entry{Source: name}, Empty: len(pages) == 0}
	for _, page := range pages {
		path, body, _ := strings.Cut(page, "=")
		content.Pages = append(content.Pages, &Entry{Kind: Page, Path: path, Title: "T", Body: body})
	}
	return content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSyncTouchesOnlyItsOwnEntries(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		s, ctx := New(d, time.Now), t.Context()
		for _, site := range []string{"a", "b"} {
			_, err := s.Sync(ctx, site, folderOf("dir", "/same=1", "/edited=1", "/gone=1"), SyncOptions{})
			check(t, err)
		}
		check(t, s.Save(ctx, "a", Entry{Kind: Note, Path: "/gone/", Body: "note", Source: "ann"}, ""))
		other, err := s.Current(ctx, "b")
		check(t, err)

		want := Report{Added: []string{"/new"}, Changed: []string{"/edited"}, Removed: []string{"/gone"}, Unchanged: 1}
		for _, dryRun := range []bool{true, false} {
			report, err := s.Sync(ctx, "a", folderOf("dir", "/same=1", "/edited=2", "/new=1"), SyncOptions{DryRun: dryRun})
			if err != nil || !reflect.DeepEqual(report, want) {
				t.Fatalf("%+v, %v", report, err)
			}
		}
		c, err := s.Current(ctx, "a")
		check(t, err)
		if c.Page("/gone") != nil || c.Note("/gone") == nil || c.Page("/edited/").Body != "2" || len(c.Entries) != 4 {
			t.Errorf("%+v", c.Entries)
		}
		if fresh, _ := New(d, time.Now).Current(ctx, "a"); !reflect.DeepEqual(fresh, c) {
			t.Error("reloading gave another catalog than loading")
		}
		if again, _ := s.Current(ctx, "b"); again != other {
			t.Error("another site's catalog was replaced")
		}
	})
}

func TestSyncRefusesWhatLooksLikeAnAccident(t *testing.T) {
	var many []string
	for i := range 20 {
		many = append(many, fmt.Sprint("/", i))
	}
	for name, c := range map[string]struct {
		before, after *Content
		refused       bool
	}{
		"empty":            {folderOf("dir", "/a"), folderOf("dir"), true},
		"another folder":   {folderOf("dir", "/", "/a", "/b"), folderOf("other", "/"), true},
		"most pages":       {folderOf("dir", many...), folderOf("dir", many[:5]...), true},
		"moved folder":     {folderOf("dir", many...), folderOf("other", many[:10]...), false},
		"renamed the page": {folderOf("dir", "/a"), folderOf("dir", "/b"), false},
	} {
		s := New(dbtest.Open(t, dbtest.SQLite(t)), time.Now)
		_, err := s.Sync(t.Context(), "a", c.before, SyncOptions{})
		check(t, err)
		_, err = s.Sync(t.Context(), "a", c.after, SyncOptions{})
		now, _ := s.Current(t.Context(), "a")
		if _, refused := errors.AsType[*WrongFolderError](err); refused != c.refused || refused && len(now.Entries) != len(c.before.Pages) {
			t.Errorf("%s: %v, %d pages", name, err, len(now.Entries))
		}
		_, err = s.Sync(t.Context(), "a", c.after, SyncOptions{Force: true})
		check(t, err)
	}
}

func TestOneOfRacingEditsWins(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		s, seen := New(d, time.Now), ""
		for range 2 { // creating, then changing
			var (
				editors sync.WaitGroup
				saved   atomic.Int32
			)
			for i := range 8 {
				editors.Go(func() {
					if err := s.Save(t.Context(), "a", Entry{Kind: Note, Path: "/p", Body: fmt.Sprint(i)}, seen); err == nil {
						saved.Add(1)
					} else if !errors.Is(err, ErrStale) {
						t.Error(err)
					}
				})
			}
			editors.Wait()
			c, err := s.Current(t.Context(), "a")
			if err != nil || saved.Load() != 1 {
				t.Fatalf("%d saved: %v", saved.Load(), err)
			}
			if err := s.Remove(t.Context(), "a", "ann", c.Note("/p").ID, seen); !errors.Is(err, ErrStale) {
				t.Errorf("removing an older version: %v", err)
			}
			seen = c.Note("/p").Version
		}
	})
}

func TestHistoryKeepsWhenATextWasFirstHeld(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		var day int64
		s := New(d, func() time.Time { return time.Unix(day, 0) })
		for _, body := range []string{"first", "first", "second", "first", "third"} {
			day++
			_, err := s.Sync(t.Context(), "a", folderOf("dir", "/p="+body), SyncOptions{})
			check(t, err)
		}
		held := map[string]int64{}
		check(t, s.EachHeld(t.Context(), func(text string, since time.Time) error {
			held[text] = since.Unix()
			return nil
		}))
		for body, want := range map[string]int64{"first": 1, "second": 3, "third": 5} {
			if got := held[folderOf("", "/p="+body).Pages[0].Text()]; got != want {
				t.Errorf("%s: since day %d, want %d", body, got, want)
			}
		}
	})
}

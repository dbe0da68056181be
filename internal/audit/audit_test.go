package audit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
)

func entries(n int) []audit.Entry {
	all := make([]audit.Entry, n)
	for i := range all {
		all[i] = audit.Entry{
			At: time.Unix(1_800_000_000, 123456789), Site: []string{"blog", "shop"}[i%2], Actor: "ada", Action: "approve",
			Subject: fmt.Sprint("id", i+1), Hash: fmt.Sprintf("%064x", i+1),
		}
	}
	return all
}

func write(t testing.TB, d *db.DB, change func(*db.Tx) error) {
	t.Helper()
	if err := d.Write(t.Context(), change); err != nil {
		t.Error(err)
	}
}

func appendAll(t testing.TB, d *db.DB, all []audit.Entry) {
	t.Helper()
	write(t, d, func(tx *db.Tx) error { return audit.Append(t.Context(), tx, all...) })
}

func TestRacingAppendsMakeOneChain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		var writers sync.WaitGroup
		for range 20 {
			writers.Go(func() {
				appendAll(t, d, entries(3))
				if _, err := audit.Verify(t.Context(), d); err != nil {
					t.Errorf("while others append: %v", err)
				}
			})
		}
		writers.Wait()
		abandoned := errors.New("abandoned")
		_ = d.Write(t.Context(), func(tx *db.Tx) error { return errors.Join(audit.Append(t.Context(), tx, entries(1)...), abandoned) })
		if head, err := audit.Verify(t.Context(), d); err != nil || head.Seq != 60 {
			t.Errorf("got %d entries, %v; want 60", head.Seq, err)
		}
	})
}

func TestVerifyNamesTheFirstAlteredEntry(t *testing.T) {
	alterations := map[string]int64{
		`UPDATE audit SET actor = 'ad', action = 'aapprove' WHERE seq = 3`:    3,
		`UPDATE audit SET at = at + 1 WHERE seq = 2`:                          2,
		`DELETE FROM audit WHERE seq = 1`:                                     1,
		`DELETE FROM audit WHERE seq = 3`:                                     3,
		`DELETE FROM audit WHERE seq > 3`:                                     4,
		`DELETE FROM audit`:                                                   1,
		`DELETE FROM audit_head`:                                              1,
		`UPDATE audit_head SET link = (SELECT link FROM audit WHERE seq = 1)`: 5,
		`INSERT INTO audit SELECT 6, at, site, actor, action, subject, hash, detail, link FROM audit LIMIT 1`: 6,
	}
	for _, column := range []string{"site", "actor", "action", "subject", "hash", "detail"} {
		alterations[`UPDATE audit SET `+column+` = 'x' WHERE seq = 4`] = 4
	}
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		appendAll(t, d, entries(5))
		for statement, want := range alterations {
			err := d.Write(t.Context(), func(tx *db.Tx) error {
				if _, err := tx.Exec(t.Context(), statement); err != nil {
					return err
				}
				if _, err := audit.Verify(t.Context(), tx); !strings.Contains(fmt.Sprint(err), fmt.Sprint("entry ", want)) {
					t.Errorf("%s: got %v, want a break at %d", statement, err, want)
				}
				if err := audit.Append(t.Context(), tx, entries(1)...); err != nil {
					return err
				}
				_, err := audit.Verify(t.Context(), tx)
				return errors.Join(err, errors.New("rolled back"))
			})
			if _, broken := errors.AsType[*audit.BrokenError](err); !broken {
				t.Errorf("%s: the next entry must go in and leave the break showing, but got %v", statement, err)
			}
		}

		write(t, d, func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), `UPDATE audit SET actor = 'x' WHERE seq = 3`)
			return err
		})
		for recent, broken := range map[int64]bool{2: false, 3: true, 100: true} {
			if _, err := audit.VerifyRecent(t.Context(), d, recent); (err != nil) != broken {
				t.Errorf("the last %d entries: %v", recent, err)
			}
		}
	})
}

func TestListFilters(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		appendAll(t, d, entries(5))
		for _, test := range []struct {
			filter audit.Filter
			want   []int64
		}{
			{audit.Filter{}, []int64{5, 4, 3, 2, 1}},
			{audit.Filter{Before: 4, Limit: 2}, []int64{3, 2}},
			{audit.Filter{Sites: []string{"shop"}, Actor: "ada", Action: "approve"}, []int64{4, 2}},
			{audit.Filter{About: "id3"}, []int64{3}},
			{audit.Filter{About: strings.Repeat("0", 63) + "2"}, []int64{2}},
			{audit.Filter{About: "id3", Action: "other"}, nil},
			{audit.Filter{Actor: "a\x00"}, nil},
			{audit.Filter{Sites: []string{"\xff"}}, nil},
		} {
			records, err := audit.List(t.Context(), d, test.filter)
			var got []int64
			for _, r := range records {
				got = append(got, r.Seq)
			}
			if err != nil || !slices.Equal(got, test.want) {
				t.Errorf("%+v: got %v, %v; want %v", test.filter, got, err, test.want)
			}
		}
	})
}

func BenchmarkAppend10000(b *testing.B) {
	for name, store := range map[string]func(testing.TB) db.Options{"sqlite": dbtest.SQLite, "postgres": dbtest.Postgres} {
		b.Run(name, func(b *testing.B) {
			d, all := dbtest.Open(b, store(b)), entries(10_000)
			for b.Loop() {
				appendAll(b, d, all)
			}
		})
	}
}

func BenchmarkMillionEntries(b *testing.B) {
	d := dbtest.Open(b, dbtest.SQLite(b))
	for range 100 {
		appendAll(b, d, entries(10_000))
	}
	for name, read := range map[string]func() (any, error){
		"search": func() (any, error) { return audit.List(b.Context(), d, audit.Filter{About: "absent"}) },
		"verify": func() (any, error) { return audit.Verify(b.Context(), d) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

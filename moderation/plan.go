package moderation

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"postern/internal/db"
)

// countLimit is where counting stops for a filter that no counter answers.
const countLimit = 10_000

// plan reads the indexed rows that match a filter.
//
// An index holds them in a few runs, each already in order: one for each site and
// shelf, say. A page is the merge of the runs' first rows, so it costs the same
// however deep it is and however many rows are stored.
type plan struct {
	store  *Store
	q      db.Querier
	filter Filter
	totals counts

	sites   []string
	shelves []shelf
	terms   []string
	ranked  bool
	reverse bool
}

func (s *Store) plan(ctx context.Context, q db.Querier, sites Sites, f Filter) (*plan, error) {
	totals, err := readTotals(ctx, q)
	if err != nil {
		return nil, err
	}
	p := &plan{store: s, q: q, filter: f, totals: totals, shelves: shelvesOf(f.State, f.Lane), terms: queryTerms(f.Search)}
	p.sites = slices.DeleteFunc(totals.sites(sites), func(site string) bool { return f.Site != "" && site != f.Site })
	if f.Group != "" {
		p.shelves = slices.DeleteFunc(p.shelves, func(sh shelf) bool { return !sh.pending() })
	}
	if len(p.sites) == 0 || !f.Search.Empty() && len(p.terms) == 0 {
		p.shelves = nil
	}
	p.reverse = f.Order == Newest || f.Order == MostSpam
	p.ranked = (f.Order == MostSpam || f.Order == LeastSpam) && len(p.terms) == 0 &&
		!slices.ContainsFunc(p.shelves, func(sh shelf) bool { return !sh.pending() })
	return p, nil
}

// narrowest names the index that is likely to hold the fewest rows besides the matching ones.
func (p *plan) narrowest() string {
	switch f := p.filter; {
	case f.Group != "":
		return "by_group"
	case f.Sender != 0:
		return "by_sender"
	case f.Thread != 0:
		return "by_thread"
	case f.Signal != 0:
		return "by_signal"
	}
	return "by_age"
}

// plain reports whether the filter takes whole shelves.
func (p *plan) plain() bool { return p.narrowest() == "by_age" && len(p.terms) == 0 }

// conditions returns what the filter asks beyond site and shelf.
func (p *plan) conditions() where {
	w, f := where{}, p.filter
	if f.Group != "" {
		w = w.and(`copy_group <> 0 AND shelf < 3 AND copy_group = ?`, p.store.names.seq(f.Group))
	} else {
		w = w.and(`indexed`)
	}
	if f.Sender != 0 {
		w = w.and(`fingerprint <> 0 AND fingerprint = ?`, f.Sender)
	}
	if f.Thread != 0 {
		w = w.and(`thread = ?`, f.Thread)
	}
	if f.Signal != 0 {
		w = w.and(`signals <> 0 AND signals & ? <> 0`, int64(f.Signal))
	}
	return w
}

// anywhere returns all the conditions, for a query that is not split into runs.
func (p *plan) anywhere() where {
	return p.conditions().onSites(p.sites).and(`shelf = ANY(?)`, p.shelfNumbers())
}

func (p *plan) shelfNumbers() []int64 {
	numbers := make([]int64, len(p.shelves))
	for i, sh := range p.shelves {
		numbers[i] = int64(sh)
	}
	return numbers
}

// runs returns the conditions of each run of an index.
func (p *plan) runs(index string) []where {
	var runs []where
	for _, site := range p.sites {
		if index == "by_sender" {
			runs = append(runs, p.anywhere().and(`site = ?`, site))
			continue
		}
		for _, sh := range p.shelves {
			if p.totals[shelfTotal(site, sh, true)] == 0 {
				continue
			}
			w := p.conditions().and(`site = ? AND shelf = ?`, site, sh)
			switch index {
			case "by_rank":
				w = w.and(`indexed AND shelf < 3`)
				fallthrough
			case "by_age", "by_group":
				runs = append(runs, w.and(`follows = ?`, false))
				if sh.pending() && !(p.filter.Grouped && p.plain()) {
					runs = append(runs, w.and(`follows = ?`, true))
				}
			default:
				runs = append(runs, w)
			}
		}
	}
	return runs
}

// next returns the first rows after a position.
func (p *plan) next(ctx context.Context, after position, limit int) ([]position, error) {
	if len(p.shelves) == 0 {
		return nil, nil
	}
	if len(p.terms) > 0 {
		return p.search(ctx, after, limit)
	}
	index := p.narrowest()
	if p.ranked && p.plain() {
		index = "by_rank"
	}
	var merged []position
	for _, w := range p.runs(index) {
		found, err := p.read(ctx, p.store.using(index), w, after, limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, found...)
	}
	slices.SortFunc(merged, func(a, b position) int { return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Seq, b.Seq)) })
	if p.reverse {
		slices.Reverse(merged)
	}
	return merged[:min(limit, len(merged))], nil
}

// read returns the first rows of one run after a position.
func (p *plan) read(ctx context.Context, from string, w where, after position, limit int) ([]position, error) {
	beyond, direction := ">", ""
	if p.reverse {
		beyond, direction = "<", " DESC"
	}
	columns, order := "seq", "seq"+direction
	if p.ranked {
		columns, order = "score, seq", "score"+direction+", "+order
	}
	switch {
	case after.Seq == 0:
	case p.ranked:
		w = w.and(`(score, seq) `+beyond+` (?, ?)`, after.Score, after.Seq)
	default:
		w = w.and(`seq `+beyond+` ?`, after.Seq)
	}
	var found []position
	err := p.q.Select(ctx, &found, `SELECT `+columns+` FROM `+from+w.ordered(order, limit), w.args...)
	return found, err
}

// count returns how many rows match, and whether it stopped early.
func (p *plan) count(ctx context.Context) (n int, more bool, err error) {
	switch {
	case len(p.shelves) == 0:
	case p.plain():
		for _, site := range p.sites {
			for _, sh := range p.shelves {
				n += p.totals[shelfTotal(site, sh, true)]
			}
		}
		return n, false, nil
	case len(p.terms) > 0:
		var found []position
		found, err = p.search(ctx, position{}, countLimit+1)
		n = len(found)
	default:
		w := p.anywhere()
		err = p.q.Get(ctx, &n, `SELECT count(*) FROM (SELECT 1 FROM `+p.store.using(p.narrowest())+w.sql+` LIMIT `+strconv.Itoa(countLimit+1)+`) AS matching`, w.args...)
	}
	return min(n, countLimit), n > countLimit, err
}

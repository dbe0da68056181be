package moderation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"postern/internal/db"
)

// countLimit is where counting stops for a filter that no counter answers. Up to
// that many rows are also cheaper to sort by rank than to seek in the rank's index.
const countLimit = 2500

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
	shelves []int64
	signals []int64 // each stored combination that the filter's signals occur in
	terms   []string

	ranked, reverse bool
	rareSignal      bool       // fewer than countLimit rows have the signal, on any page
	many            bool       // count stopped early
	counted         []position // the first rows of a search, which count has found
}

func (s *Store) plan(ctx context.Context, q db.Querier, sites Sites, f Filter) (*plan, error) {
	totals, err := readTotals(ctx, q)
	if err != nil {
		return nil, err
	}
	p := &plan{store: s, q: q, filter: f, totals: totals, terms: queryTerms(f.Search), reverse: f.Order == Newest || f.Order == MostSpam}
	p.sites = slices.DeleteFunc(totals.sites(sites), func(site string) bool { return f.Site != "" && site != f.Site })
	p.ranked = (f.Order == MostSpam || f.Order == LeastSpam) && f.Search.Empty() && f.Group == ""
	for _, sh := range shelvesOf(f.State, f.Lane) {
		if sh.pending() || f.Group == "" {
			p.shelves = append(p.shelves, int64(sh))
			p.ranked = p.ranked && sh.pending()
		}
	}
	if f.Signal != 0 {
		combinations := `SELECT min(signals) FROM ` + s.using("by_signal") + ` WHERE indexed AND signals <> 0`
		err = q.Select(ctx, &p.signals, `
			WITH RECURSIVE stored (bits) AS (`+combinations+` UNION ALL SELECT (`+combinations+` AND signals > bits) FROM stored WHERE bits IS NOT NULL)
			SELECT bits FROM stored WHERE bits & $1 <> 0`, int64(f.Signal))
	}
	if err == nil && f.Signal != 0 && f.Thread != 0 {
		anyPage := *p
		anyPage.filter = Filter{Signal: f.Signal}
		anyPage.terms = nil
		_, _, err = anyPage.count(ctx)
		p.rareSignal = !anyPage.many
	}
	return p, err
}

func (p *plan) hopeless() bool {
	return len(p.sites) == 0 || len(p.shelves) == 0 || p.filter.Signal != 0 && len(p.signals) == 0 || !p.filter.Search.Empty() && len(p.terms) == 0
}

// narrowest names the index that is likely to hold the fewest rows besides the matching ones.
func (p *plan) narrowest() string {
	switch f := p.filter; {
	case f.Sender != 0:
		return "by_sender" // the quota keeps it short
	case f.Group != "":
		return "by_group"
	case f.Thread != 0 && !p.rareSignal:
		return "by_thread"
	case f.Signal != 0:
		return "by_signal"
	}
	return "by_age"
}

// ordered names the index to read a page from.
func (p *plan) ordered() string {
	switch narrowest := p.narrowest(); {
	case p.ranked && narrowest == "by_signal":
		return "by_signal_rank"
	case p.ranked && (narrowest == "by_age" || p.many):
		return "by_rank"
	default:
		return narrowest
	}
}

// axis is a column of an index, and its values in the runs that a plan reads.
type axis struct {
	column, kind string
	values       any
}

// runs returns the conditions and the axes that together select the filter's rows from an index.
func (p *plan) runs(index string) (where, []axis) {
	w, f := where{}.and(`indexed`), p.filter
	if f.Group != "" {
		w = where{}.and(`copy_group <> 0 AND shelf < 3 AND copy_group = ?`, p.store.names.seq(f.Group))
	}
	if f.Sender != 0 {
		w = w.and(`indexed AND fingerprint <> 0 AND fingerprint = ?`, f.Sender)
	}
	if f.Thread != 0 {
		w = w.and(`thread = ?`, f.Thread)
	}
	if f.Signal != 0 {
		w = w.and(`signals <> 0 AND signals & ? <> 0`, int64(f.Signal))
	}
	if strings.HasSuffix(index, "rank") {
		w = w.and(`shelf < 3`)
	}
	site, shelf := axis{"site", "TEXT", p.sites}, axis{"shelf", "BIGINT", p.shelves}
	switch index {
	case "by_sender":
		return w.and(`shelf = ANY(?)`, p.shelves), []axis{site}
	case "by_thread":
		return w, []axis{site, shelf}
	case "by_signal", "by_signal_rank":
		return w, []axis{{"signals", "BIGINT", p.signals}, site, shelf}
	}
	follows := []int64{0, 1}
	if f.Grouped && p.narrowest() == "by_age" && f.Search.Empty() {
		follows = follows[:1]
	}
	return w, []axis{site, shelf, {"follows", "BOOLEAN", follows}}
}

// matching returns all of runs as plain conditions.
func (p *plan) matching(index string) where {
	w, axes := p.runs(index)
	for _, a := range axes {
		w = w.and(a.column+` = ANY(?)`, a.values)
	}
	return w
}

// next returns the first rows after a position.
func (p *plan) next(ctx context.Context, after position, limit int) ([]position, error) {
	switch {
	case p.hopeless():
		return nil, nil
	case after.Seq == 0 && p.counted != nil && (!p.many || limit <= len(p.counted)):
		return p.counted[:min(limit, len(p.counted))], nil
	case len(p.terms) > 0:
		return p.search(ctx, after, limit)
	}
	return p.merge(ctx, after, limit)
}

// merge is next without regard to search terms.
func (p *plan) merge(ctx context.Context, after position, limit int) (found []position, err error) {
	index, key := p.ordered(), []string{"seq"}
	if p.ranked {
		key = []string{"score", "seq"}
	}
	columns := strings.Join(key, ", ")
	if !p.store.db.Postgres() { // it leaves each run of an IN list as soon as the page is full
		w := p.beyond(p.matching(index), columns, after)
		err = p.q.Select(ctx, &found, `SELECT `+columns+` FROM `+p.store.using(index)+w.ordered(p.by(key...), limit), w.args...)
		return found, err
	}
	w, axes := p.runs(index)
	var lists string
	last := axes[len(axes)-1]
	for _, a := range axes {
		// As a range, the last axis stays in the order, which the primary key then cannot give.
		condition := `%s = each_%[1]s`
		if a.column == last.column {
			condition = `%s BETWEEN each_%[1]s AND each_%[1]s`
		}
		w = w.and(fmt.Sprintf(condition, a.column))
		w.args = append(w.args, a.values)
		lists += fmt.Sprintf(`unnest(CAST($%d AS %s[])) AS each_%s, `, len(w.args), a.kind, a.column)
	}
	w = p.beyond(w, columns, after)
	run := `SELECT ` + columns + ` FROM submissions` + w.ordered(p.by(append([]string{last.column}, key...)...), limit)
	err = p.q.Select(ctx, &found, `SELECT `+columns+` FROM `+lists+`LATERAL (`+run+`) AS run`+where{}.ordered(p.by(key...), limit), w.args...)
	return found, err
}

// by returns an ORDER BY list in the plan's direction.
func (p *plan) by(columns ...string) string {
	if p.reverse {
		return strings.Join(columns, " DESC, ") + " DESC"
	}
	return strings.Join(columns, ", ")
}

// beyond adds the condition that a row's key comes after a position.
func (p *plan) beyond(w where, key string, after position) where {
	sign := " > "
	if p.reverse {
		sign = " < "
	}
	switch {
	case after.Seq == 0:
		return w
	case p.ranked:
		return w.and(`(`+key+`)`+sign+`(?, ?)`, after.Score, after.Seq)
	}
	return w.and(key+sign+`?`, after.Seq)
}

// count returns how many rows match, and whether it stopped early.
func (p *plan) count(ctx context.Context) (n int, more bool, err error) {
	index, limit := p.narrowest(), countLimit
	switch {
	case p.hopeless():
	case len(p.terms) > 0:
		limit = searchCountLimit
		p.counted, err = p.search(ctx, position{}, limit+1)
		n = len(p.counted)
	case index == "by_group" && p.filter.Thread == 0 && p.filter.Signal == 0:
		err = p.q.Get(ctx, &n, `SELECT coalesce(sum(size), 0) FROM copy_groups WHERE copy_group = $1 AND site = ANY($2) AND shelf = ANY($3)`,
			p.store.names.seq(p.filter.Group), p.sites, p.shelves)
		return n, false, err
	case index == "by_age":
		for _, site := range p.sites {
			for _, sh := range p.shelves {
				n += p.totals[shelfTotal(site, shelf(sh), true)]
			}
		}
		return n, false, nil
	default:
		w := p.matching(index)
		err = p.q.Get(ctx, &n, fmt.Sprintf(`SELECT count(*) FROM (SELECT 1 FROM %s%s LIMIT %d) AS matching`, p.store.using(index), w.sql, limit+1), w.args...)
	}
	p.many = n > limit
	return min(n, limit), p.many, err
}

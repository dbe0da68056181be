package review

import (
	"cmp"
	"maps"
	"slices"

	"postern/moderation"
	"postern/ui/console"
)

// rulesShown is how many rules get a colour of their own.
const rulesShown = 5

// chart is a stack of bars for each period. The SVG is one unit wide for each
// period and Top units high, so a count is its own height.
type chart struct {
	Title, Tone string
	Total, Top  int
	Columns     []column
	Legend      []series
	First, Last string
}

type column struct {
	X     int
	Label string
	Bars  []bar
}

type bar struct{ Series, Y, Height int }

type series struct {
	Label  string
	Total  int
	counts []int
}

func charts(periods []moderation.Period, layout string) []chart {
	labels := make([]string, len(periods))
	posts, attempts, rules := &series{}, &series{}, map[string]*series{}
	for i, p := range periods {
		labels[i] = p.Start.UTC().Format(layout)
		posts.add(i, p.Posts)
		attempts.add(i, p.Attempts)
		for code, n := range p.Refusals {
			if rules[code] == nil {
				rules[code] = &series{Label: ruleLabel(code)}
			}
			rules[code].add(i, n)
		}
	}
	return []chart{
		newChart("Posts accepted", "", labels, *posts),
		newChart("Suspected attempts", "bad", labels, *attempts),
		newChart("Refusals by rule", "", labels, commonest(rules)...),
	}
}

func (s *series) add(period, n int) {
	for len(s.counts) <= period {
		s.counts = append(s.counts, 0)
	}
	s.counts[period] += n
	s.Total += n
}

// commonest orders the rules by their totals, and sums the rare ones.
func commonest(rules map[string]*series) []series {
	var kept []series
	for _, rule := range slices.SortedFunc(maps.Values(rules), func(a, b *series) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Label, b.Label))
	}) {
		if len(kept) <= rulesShown {
			kept = append(kept, *rule)
			continue
		}
		kept[rulesShown].Label = "Other rules"
		for period, n := range rule.counts {
			kept[rulesShown].add(period, n)
		}
	}
	return kept
}

func newChart(title, tone string, labels []string, all ...series) chart {
	c := chart{Title: title, Tone: tone, First: labels[0], Last: labels[len(labels)-1]}
	highest := 0
	for x, label := range labels {
		col, sum := column{X: x}, 0
		for i, s := range all {
			if x < len(s.counts) && s.counts[x] > 0 {
				sum += s.counts[x]
				col.Bars = append(col.Bars, bar{Series: i, Y: -sum, Height: s.counts[x]})
			}
		}
		col.Label = label + ": " + console.Number(sum)
		c.Columns, c.Total, highest = append(c.Columns, col), c.Total+sum, max(highest, sum)
	}
	c.Top = roundUp(highest)
	if len(all) > 0 && all[0].Label != "" {
		c.Legend = all
	}
	return c
}

// Half labels the middle of the axis.
func (c chart) Half() int { return c.Top / 2 }

// roundUp returns a round number of at least n whose half is whole.
func roundUp(n int) int {
	for scale := 1; ; scale *= 10 {
		for _, step := range []int{2, 4, 6, 8, 10} {
			if step*scale >= n {
				return step * scale
			}
		}
	}
}

package detect

// Posts that have only a few words in common may have only a greeting or a sign-off in common.
// This file finds them, and keeps together those that say the same nonetheless.

// leastTemplate is the weight of shared words that people are unlikely to share by chance.
const leastTemplate = 24

// leastStock is how many of a wave's posts have each of its stock words.
func leastStock(posts int) int { return max(leastWave, posts/25) }

// findLooseMatches is given the posts of one wording and one set of signals. It marks those that share less than a template
// with the others and say something else besides. Without a signal it marks them all, if most share so little.
func (v *vocabulary) findLooseMatches(posts []*candidate) {
	v.eachWord(posts, func(e *entry) { e.tally++ })
	overlap := func(p *candidate) (weight int) { // with a post picked at random
		for _, word := range p.words {
			weight += v.words[word].weight() * v.words[word].tally
		}
		return weight / len(posts)
	}
	unusual := func(e *entry) bool { return 2*e.tally <= len(posts) && len(e.posts) < leastStock(v.posts) }
	allLoose := posts[0].signals == 0 && quantile(posts, 0.5, overlap) < leastTemplate
	for _, p := range posts {
		p.loose = allLoose || overlap(p) < leastTemplate && v.isPartly(p, unusual)
	}
	v.eachWord(posts, func(e *entry) { e.tally = 0 })
}

// splitByTemplate keeps posts together if they have the same words, or were spun from one
// template, as "Cool read" and "Lovely guide" are, by way of "Cool guide".
//
// It joins posts by their rarest words: those in fewer than twice as many posts as the very rarest. If two texts
// each have a word to themselves, a sign-off that both always carry is not that rare to both, and so does not join them.
// Common words would chain the texts of a varied flood, so it joins none unless most posts keep to stock words.
func (v *vocabulary) splitByTemplate(posts []*candidate) [][]*candidate {
	v.eachWord(posts, func(e *entry) { e.tally++ })
	defer v.eachWord(posts, func(e *entry) { e.tally = 0 })
	rarest := func(p *candidate) int {
		least := len(posts)
		for _, word := range p.words {
			least = min(least, v.words[word].tally)
		}
		return least
	}
	spun, others := partition(posts, func(p *candidate) bool { return rarest(p) >= leastStock(len(posts)) })
	if 4*len(spun) < 3*len(posts) {
		return splitBy(posts, (*candidate).hashText)
	}
	templates, firstWith := joined[*candidate]{}, map[int32]*candidate{}
	for _, p := range spun {
		limit := 2 * rarest(p)
		for _, word := range p.words {
			if v.words[word].tally >= limit {
				continue
			}
			if firstWith[word] == nil {
				firstWith[word] = p
			}
			templates.join(p, firstWith[word])
		}
	}
	return append(splitBy(spun, templates.leader), splitBy(others, (*candidate).hashText)...)
}

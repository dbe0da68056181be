package detect

import "slices"

const (
	leastStretch   = 8 // stock words of less weight stand among a post's own by chance
	longestSynonym = 11

	// Among so few posts that a card shows them all, even a greeting is rare, and is allowed.
	fewPosts = 4
	greeting = 20
)

// findOwnWords parts the words of each post of a campaign into its stock, which enough other posts have, and its own.
func (v *vocabulary) findOwnWords(campaign []*candidate) {
	v.eachWord(campaign, func(e *entry) { e.inCampaign++ })
	for _, posts := range splitBy(campaign, (*candidate).wordingOf) {
		v.eachWord(posts, func(e *entry) { e.tally++ })
		for _, p := range posts {
			p.partWords(v, v.stockTest(p, len(campaign)))
			for _, word := range p.words {
				e := &v.words[word]
				p.rarity += float64(e.weight()) * (1/float64(e.inCampaign) - 1/float64(len(campaign)))
			}
		}
		v.eachWord(posts, func(e *entry) { e.tally = 0 })
		posts[0].wording.commonplace = 3*count(posts, (*candidate).isOriginal) > len(posts)
	}
	v.eachWord(campaign, func(e *entry) { e.inCampaign = 0 })
}

// stockTest returns the test of a word in p. The larger the wave, the more posts must have it, so
// that a few readers who make the same remark are not taken for a part of the wave.
func (v *vocabulary) stockTest(p *candidate, campaign int) func(*entry) bool {
	wording := len(p.wording.posts)
	inCampaign, onSite := min(quorum(wording), 3), quorum(max(v.reach(p), campaign/4))
	return func(e *entry) bool {
		spun := wording >= 2*leastWave && e.tally >= max(3, wording/16) // one of many synonyms
		return spun || e.inCampaign >= inCampaign && len(e.posts) >= onSite
	}
}

// partWords sets p's stock and weighs the rest. A person's remark stands before or after a text, and a
// synonym inside it, so a rare word counts less there. A rare code, such as "ref7a1", does not count.
func (p *candidate) partWords(v *vocabulary, isStock func(*entry) bool) {
	p.stock = make([]term, 0, len(p.terms))
	stretch, rare := 0, 0 // where the latest stock words start, and the weight of the rare ones before them
	endStretch := func() {
		if weigh(p.stock[stretch:]) < leastStretch {
			p.stock = p.stock[:stretch]
			return
		}
		if stretch > 0 && rare <= longestSynonym {
			rare /= 4
		}
		p.own, stretch, rare = p.own+rare, len(p.stock), 0
	}
	for i, t := range p.terms {
		switch {
		case isStock(&v.words[p.sequence[i]]):
			p.stock = append(p.stock, t.plain())
		case t == t.plain():
			endStretch()
			rare += t.weight()
		}
	}
	endStretch()
	p.own += rare
}

// reach is the number of posts that half of a post's text is found in. It tells
// how large a wave the post borrows from, even if few have its wording.
func (v *vocabulary) reach(p *candidate) int {
	var weights [quorumLevels]int
	for _, word := range p.words {
		weights[min(len(v.words[word].posts)/postsPerLevel, quorumLevels-1)] += v.words[word].weight()
	}
	level, rarer := 0, weights[0]
	for 2*rarer < p.distinct {
		level++
		rarer += weights[level]
	}
	return level * postsPerLevel
}

const (
	postsPerLevel = 25
	quorumLevels  = 6
)

// quorum is how many posts must have something for it to be part of a wave of n: from two to seven.
func quorum(n int) int { return 2 + min(n/postsPerLevel, quorumLevels-1) }

// withoutOwnWords drops the posts that say more of their own than the rest do.
func withoutOwnWords(posts []*candidate) (kept []*candidate) {
	own := func(p *candidate) int { return p.own }
	overall, wave := max(3, 40/(len(posts)+1), 2*quantile(posts, 0.88, own)), len(posts) >= leastWave
	if len(posts) <= fewPosts {
		overall = max(overall, greeting)
	}
	for _, posts := range splitBy(posts, (*candidate).wordingOf) {
		allowed := overall
		if len(posts) >= leastWave && !posts[0].wording.commonplace { // some are spun more than others
			allowed = max(allowed, 2*quantile(posts, 0.75, own))
		}
		kept = append(kept, slices.DeleteFunc(posts, func(p *candidate) bool {
			excused := wave && p.sharesHost && 3*p.own <= p.length
			return p.own > allowed || p.isOriginal() && !excused
		})...)
	}
	return kept
}

// isOriginal reports whether a post has more of its own than any spinning of its wording explains.
func (p *candidate) isOriginal() bool {
	return 4*p.own > max(0, p.length-16) || p.signals == 0 && p.own > 0 && 3*p.missing > p.wording.core
}

// withoutOwnHabits drops the posts that quote, or have a link in their text or name, where few others do.
func withoutOwnHabits(posts []*candidate) []*candidate {
	for _, habit := range []habits{linkInText, linkInName, quotes} {
		has := func(p *candidate) bool { return p.habits&habit != 0 }
		if n := count(posts, has); n < quorum(len(posts)) && 2*n <= len(posts) {
			posts = slices.DeleteFunc(posts, has)
		}
	}
	return posts
}

// withoutOwnHosts drops the posts that link to a host of their own, where the rest keep to
// a few. It is given the number of the campaign's posts that link to each.
func withoutOwnHosts(posts []*candidate, hosts map[uint32]int) []*candidate {
	usual := quantile(posts, 0.5, func(p *candidate) int { return hosts[p.host] })
	least := min(2+usual/8, 6)
	own := func(p *candidate) bool { return hosts[p.host] < least }
	if count(posts, own) > max(leastWave, len(posts)/20) { // the wave itself uses some hosts seldom
		least = 2
	}
	if len(posts) >= leastWave && (usual < 5 || count(posts, own) > max(3, len(posts)/4)) { // a new host for each post is this wave's way
		return posts
	}
	posts = slices.DeleteFunc(posts, own)
	for _, p := range posts {
		p.sharesHost = p.host != 0
	}
	return posts
}

func count(posts []*candidate, test func(*candidate) bool) (n int) {
	for _, p := range posts {
		if test(p) {
			n++
		}
	}
	return n
}

// quantile returns the value that so great a share of the posts does not exceed.
func quantile(posts []*candidate, share float64, value func(*candidate) int) int {
	if len(posts) == 0 {
		return 0
	}
	values := make([]int, len(posts))
	for i, p := range posts {
		values[i] = value(p)
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)-1))]
}

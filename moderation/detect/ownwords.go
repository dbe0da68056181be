package detect

const (
	leastStretch   = 8 // shared words of less weight stand among a post's own by chance
	longestSynonym = 11
	mostSynonyms   = 12 // for one word
)

// findOwnWords parts the words of each post of a campaign into the shared ones, which enough other posts have, and its own.
func (v *vocabulary) findOwnWords(campaign []*candidate) {
	v.eachWord(campaign, func(e *entry) { e.inCampaign++ })
	for _, posts := range splitBy(campaign, (*candidate).wordingOf) {
		v.eachWord(posts, func(e *entry) { e.tally++ })
		for _, p := range posts {
			p.partWords(v, v.sharedTest(p, len(campaign)))
			for _, word := range p.words {
				e := &v.words[word]
				p.rarity += float64(e.weight()) * (1/float64(e.inCampaign) - 1/float64(len(campaign)))
			}
		}
		// A flood repeats each of its texts, so that their words count as shared. They are still too rare for synonyms.
		rare := func(e *entry) bool { return e.tally < len(posts)/mostSynonyms }
		differs := func(p *candidate) bool { return p.isOriginal() || v.isPartly(p, rare) }
		posts[0].wording.commonplace = 3*countIf(posts, differs) > len(posts)
		v.eachWord(posts, func(e *entry) { e.tally = 0 })
	}
	v.eachWord(campaign, func(e *entry) { e.inCampaign = 0 })
}

// isPartly reports whether over a quarter of p is words that pass a test.
func (v *vocabulary) isPartly(p *candidate, test func(*entry) bool) bool {
	weight := 0
	for _, word := range p.words {
		if e := &v.words[word]; test(e) {
			weight += e.weight()
		}
	}
	return 4*weight > p.distinct
}

// sharedTest returns the test of a word in p. The larger the wave, the more posts must have it, so
// that a few readers who make the same remark are not taken for a part of the wave.
func (v *vocabulary) sharedTest(p *candidate, campaign int) func(*entry) bool {
	wording := len(p.wording.posts)
	inCampaign, onSite := min(quorum(wording), 3), quorum(max(v.waveSize(p), campaign/4))
	return func(e *entry) bool {
		spun := wording >= 2*leastWave && e.tally >= max(3, wording/mostSynonyms) // one of many synonyms
		return spun || e.inCampaign >= inCampaign && len(e.posts) >= onSite
	}
}

// partWords sets p's shared words and weighs the rest. A person's remark stands before or after a text, and a
// synonym inside it, so a rare word counts less there. A rare code, such as "ref7a1", does not count.
func (p *candidate) partWords(v *vocabulary, isShared func(*entry) bool) {
	p.shared = make([]term, 0, len(p.terms))
	stretch, rare := 0, 0 // where the latest shared words start, and the weight of the rare ones before them
	endStretch := func() {
		if weigh(p.shared[stretch:]) < leastStretch {
			p.shared = p.shared[:stretch]
			return
		}
		if stretch > 0 && rare <= longestSynonym {
			rare /= 4
		}
		p.own, stretch, rare = p.own+rare, len(p.shared), 0
	}
	for i, t := range p.terms {
		switch {
		case isShared(&v.words[p.sequence[i]]):
			p.shared = append(p.shared, t.plain())
		case t == t.plain():
			endStretch()
			rare += t.weight()
		}
	}
	endStretch()
	p.own += rare
}

// waveSize is the number of posts that half of a post's text is found in. It tells
// how large a wave the post borrows from, even if few have its wording.
func (v *vocabulary) waveSize(p *candidate) int {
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

package detect

import "slices"

// Among so few posts that a card shows them all, even a greeting is rare, and is allowed.
const (
	fewPosts = 4
	greeting = 20
)

// typicalOf returns the posts of a campaign that have nothing of their own.
func typicalOf(campaign []*candidate) (typical []*candidate) {
	hosts := map[uint32]int{}
	for _, p := range campaign {
		if p.signals == LinksRemoved {
			hosts[p.host]++
		}
	}
	fewOwnNames := findOwnNames(campaign)
	for _, posts := range splitBy(campaign, (*candidate).signalsOf) {
		if posts = withoutOwnMarks(posts); len(posts) > 0 && posts[0].signals == LinksRemoved {
			posts = withoutOwnHosts(posts, hosts)
		}
		typical = append(typical, withoutOwnWords(posts)...)
	}
	return slices.DeleteFunc(typical, func(p *candidate) bool {
		return fewOwnNames && p.ownName && !p.sharesHost && !p.isPadded() // either outweighs a name
	})
}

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
			if p.groupKey().campaign == anyCampaign { // splitByTemplate is stricter, and counts over all the wave's wordings
				return false
			}
			linksLikeWave := wave && p.sharesHost && 3*p.own <= p.length
			return p.own > allowed || p.isOriginal() && !linksLikeWave
		})...)
	}
	return kept
}

// isOriginal reports whether a post has more of its own than any spinning of its wording explains.
func (p *candidate) isOriginal() bool {
	return 4*p.own > max(0, p.length-16) || p.signals == 0 && p.own > 0 && 3*p.missing > p.wording.core
}

// withoutOwnMarks drops the posts that quote, or have a link in their text or name, where few others do.
func withoutOwnMarks(posts []*candidate) []*candidate {
	for _, mark := range []marks{linkInText, linkInName, quotes} {
		has := func(p *candidate) bool { return p.marks&mark != 0 }
		if n := countIf(posts, has); n < quorum(len(posts)) && 2*n <= len(posts) {
			posts = slices.DeleteFunc(posts, has)
		}
	}
	return posts
}

// withoutOwnHosts drops the posts that link to a host of their own, where the rest keep to
// a few. It is given the number of the campaign's posts that link to each.
func withoutOwnHosts(posts []*candidate, hosts map[uint32]int) []*candidate {
	usual := quantile(posts, 0.5, func(p *candidate) int { return hosts[p.host] })
	least := min(2+usual/5, 6)
	own := func(p *candidate) bool { return hosts[p.host] < least }
	for least > 2 && countIf(posts, own) > max(leastWave, len(posts)/20) { // the wave itself uses some hosts seldom
		least--
	}
	if len(posts) >= leastWave && (usual < leastSharing || countIf(posts, own) > max(3, len(posts)/4)) { // a new host for each post is this wave's way
		return withoutOwnDomains(posts)
	}
	posts = slices.DeleteFunc(posts, own)
	for _, p := range posts {
		p.sharesHost = p.host != 0
	}
	return posts
}

// withoutOwnDomains drops the posts whose host is unlike the others in its last label or its number of
// labels, as en.wikipedia.org is among hosts that end in .top. If that is so of many, it drops none.
func withoutOwnDomains(posts []*candidate) []*candidate {
	domains := map[uint32]int{}
	for _, p := range posts {
		domains[p.domain]++
	}
	least := quorum(len(posts))
	own := func(p *candidate) bool { return domains[p.domain] < least }
	for _, p := range posts {
		p.ownDomain = own(p)
	}
	if countIf(posts, own) > mostStrangers(len(posts)) {
		return posts
	}
	return slices.DeleteFunc(posts, own)
}

func countIf(posts []*candidate, test func(*candidate) bool) (n int) {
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

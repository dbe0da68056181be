package detect

import "slices"

const (
	// nameWords is how many words of a name are kept.
	nameWords = 4
	// A wave keeps to a few names, or hosts, if the usual one is shared by so many posts.
	leastSharing = 5
)

// mostStrangers is how many of a wave's posts can be readers' who gave a name or a host of their own.
func mostStrangers(posts int) int { return max(1, posts/16) }

// nameOf returns the first terms of a name. An empty name is one term, which all such names share.
func nameOf(name string) []term {
	terms, _ := termsOf(name, 0)
	if len(terms) == 0 {
		return []term{0}
	}
	return slices.Clone(terms[:min(len(terms), nameWords)])
}

// findOwnNames marks the posts whose name shares no word with those of a campaign that keeps to a few.
// It reports whether they are so few that the campaign does not make up such names itself.
func findOwnNames(campaign []*candidate) (few bool) {
	if len(campaign) < leastWave {
		return false
	}
	posts := map[term]int{}
	for _, p := range campaign {
		for _, t := range p.name {
			posts[t]++
		}
	}
	sharing := func(p *candidate) (n int) {
		for _, t := range p.name {
			n = max(n, posts[t])
		}
		return n
	}
	usual := quantile(campaign, 0.5, sharing)
	if usual < leastSharing {
		return false
	}
	for _, p := range campaign {
		p.ownName = sharing(p) < 2+usual/10
	}
	return countIf(campaign, func(p *candidate) bool { return p.ownName }) <= mostStrangers(len(campaign))
}

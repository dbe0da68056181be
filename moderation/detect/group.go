package detect

import (
	"math"
	"slices"
)

// MaxLikeness is the likeness of a post that has nothing but what its whole group has.
const MaxLikeness = 999

// OwnTraitLikeness is the greatest likeness of a post with a name or a host that is unlike its group's.
// Every other post's is well above it.
const OwnTraitLikeness = MaxLikeness - ownTraitDistance/2 - ownTraitDistance/8

const ownTraitDistance = 660

// Member is a post in a group.
type Member struct {
	Post     int // its place among the posts that were given
	Likeness int // to the rest of the group, from 1 to MaxLikeness
	Model    int // the place of the likest member that has its wording
}

// A candidate is a post while [Group] works on it.
type candidate struct {
	Traits // less its padding
	place  int

	sequence []int32 // its terms, as the vocabulary numbers them
	words    []int32 // the same, each once
	distinct int     // the weight of those
	listed   bool    // false between uses

	padding      []padding
	hasRandom    bool // it has what looks like padding, be it a wave's or not
	nearlyPadded bool // it has a wave's padding, but within its text or of another length
	amongPadded  bool // most posts with its words are padded

	wording  *wording
	missing  int  // the weight of the wording's core that it lacks
	loose    bool // it has little in common with the rest of its wording
	campaign int

	shared             []term  // its words that several posts of the campaign have
	rarity             float64 // the weight of each word, shared out among the posts that have it
	own                int     // the weight of the other words
	sharesHost         bool
	ownName, ownDomain bool
	phrases            []phrase // of the shared words
}

func (p *candidate) wordingOf() *wording { return p.wording }

func (p *candidate) signalsOf() Signals { return p.signals }

// Group returns the groups of posts that one decision can stand for. It is given near-copies
// from one site, in any order. Being alike is not enough, since spam borrows what people write:
//
//  1. Padding that many posts have alike is taken out of them.
//  2. Posts that share a core of words are one wording. Wordings that share hosts, tails or names are one campaign.
//  3. A post with words, marks, a name or a host of its own is in no group.
//  4. Nor is one that lacks the others' padding, tail or signal, unless such posts are a wave themselves.
//  5. The rest of a campaign is one group for each set of signals.
//  6. Posts with only a few words in common, which may be a sign-off, are one group for each text or template.
//
// A post is judged against counts over all the others, so no single one can draw it in. Lengths
// are weights, as of a [term]. The thresholds were set on the waves of moderation/triage's tests.
func Group(posts []*Traits) [][]Member {
	all, candidates := make([]candidate, len(posts)), make([]*candidate, len(posts))
	for i, traits := range posts {
		all[i], candidates[i] = candidate{Traits: *traits, place: i}, &all[i]
	}
	v := vocabularyOf(candidates)
	v.removePadding(candidates)
	wordings := v.findWordings()
	wordings = append(wordings, paddedWordings(candidates)...)
	for _, w := range wordings {
		for _, posts := range splitBy(w.posts, (*candidate).signalsOf) {
			v.findLooseMatches(posts)
		}
	}
	campaigns := findCampaigns(wordings)
	var typical []*candidate
	for i, campaign := range campaigns {
		for _, p := range campaign {
			p.campaign = i
		}
		v.findOwnWords(campaign)
		typical = append(typical, typicalOf(campaign)...)
	}
	c := concordanceOf(slices.Concat(campaigns...))
	typical = slices.DeleteFunc(typical, (*candidate).isTooShort)
	short, typical := partition(typical, func(p *candidate) bool { return p.lacksPadding() || !p.inPaddedWave() && c.lacksWords(p) })
	unsignalled, whole := partition(typical, c.lacksSignal)
	short = slices.DeleteFunc(short, concordanceOf(short).lacksWords)

	// Posts that lack something are a wave of their own if they are too many to be readers'.
	many := func(posts []*candidate) bool { return len(posts) >= max(25, len(campaigns[posts[0].campaign])/10) }
	groups := splitBy(whole, (*candidate).groupKey)
	for _, posts := range splitBy(short, (*candidate).groupKey) {
		if many(posts) {
			groups = append(groups, posts)
		}
	}
	for _, posts := range splitBy(unsignalled, (*candidate).groupKey) {
		if !many(posts) {
			posts = inCodedWordings(posts)
		}
		groups = append(groups, posts)
	}
	var members [][]Member
	for _, posts := range v.splitLoose(groups) {
		if len(posts) > 1 {
			members = append(members, membersOf(posts))
		}
	}
	return members
}

// splitLoose replaces each group of loose matches by one for each of its templates.
func (v *vocabulary) splitLoose(groups [][]*candidate) (split [][]*candidate) {
	for _, posts := range groups {
		if len(posts) > 0 && posts[0].groupKey().loose {
			split = append(split, v.splitByTemplate(posts)...)
		} else {
			split = append(split, posts)
		}
	}
	return split
}

// A groupKey is what the posts of a group agree in.
type groupKey struct {
	campaign int
	signals  Signals
	loose    bool   // they are yet to be split by template
	padded   bool   // those words come with something that looks like padding
	text     uint64 // a hash of all the words, where nothing less shows that posts have one author
}

// anyCampaign is the campaign of padded loose matches: the variants of a short template are several wordings.
const anyCampaign = -1

func (p *candidate) groupKey() groupKey {
	k := groupKey{campaign: p.campaign, signals: p.signals}
	short := p.signals == 0 && weigh(p.shared) < leastTemplate
	switch {
	case p.sharesHost: // that tells its sender, whatever its words
	case p.inPaddedWave() && (short || p.loose):
		k.loose, k.campaign = true, anyCampaign
	case short, p.wording.commonplace:
		k.text, k.padded = p.hashText(), p.hasRandom
	case p.loose:
		k.loose = true
	}
	return k
}

func (p *candidate) hashText() (hash uint64) {
	for _, t := range p.terms {
		hash = mix(hash, uint64(t.plain()))
	}
	return hash
}

// isTooShort reports whether anyone might have written p, and nothing else makes it spam.
func (p *candidate) isTooShort() bool {
	return p.length < leastUnits && !p.isPadded() && p.signals == 0
}

// inCodedWordings returns the posts of those wordings that are often written with digits or
// look-alike letters, for which a compliment has no use.
func inCodedWordings(unsignalled []*candidate) (wave []*candidate) {
	for _, posts := range splitBy(unsignalled, (*candidate).wordingOf) {
		if countIf(posts, func(p *candidate) bool { return p.marks&coded != 0 }) >= max(2, len(posts)/6) {
			wave = append(wave, posts...)
		}
	}
	return wave
}

func membersOf(group []*candidate) (members []Member) {
	for _, posts := range splitBy(group, (*candidate).wordingOf) {
		model := slices.MaxFunc(posts, func(a, b *candidate) int { return a.likeness() - b.likeness() })
		for _, p := range posts {
			members = append(members, Member{p.place, p.likeness(), model.place})
		}
	}
	return members
}

// likeness falls with words that are the post's own or that few others have, and less with those that it lacks.
// It falls furthest with a name or a host of its own, and with padding that is missing or may be a word.
func (p *candidate) likeness() int {
	distance := 8*p.own + int(math.Round(16*p.rarity)) + 2*p.missing
	if p.inPaddedWave() && p.own == 0 && (p.rarity < 1 || p.groupKey().loose) { // any of the wave's compliments is as good as another
		distance = 0
	}
	if p.amongPadded && !p.isPadded() {
		distance += 80
	}
	for _, pad := range p.padding {
		distance += 40 * max(0, int(pad.wordlikeness))
	}
	distance = min(distance, ownTraitDistance/2)
	if p.ownName && !p.sharesHost && !p.isPadded() || p.ownDomain {
		distance += ownTraitDistance
	}
	return MaxLikeness - distance
}

// splitBy returns the posts for each value of a key, in the order of their first posts.
func splitBy[K comparable](posts []*candidate, key func(*candidate) K) (parts [][]*candidate) {
	places := map[K]int{}
	for _, p := range posts {
		at, known := places[key(p)]
		if !known {
			at, places[key(p)], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[at] = append(parts[at], p)
	}
	return parts
}

// partition returns the posts that pass a test, and the rest.
func partition(posts []*candidate, test func(*candidate) bool) (passed, rest []*candidate) {
	for _, p := range posts {
		if test(p) {
			passed = append(passed, p)
		} else {
			rest = append(rest, p)
		}
	}
	return passed, rest
}

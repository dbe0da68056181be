package detect

import (
	"cmp"
	"slices"
)

const (
	// A wording of fewer posts is too small to show the features of a campaign.
	leastWave = 8
	// endWeight is how much of a text's start or end it takes to tell a campaign. A greeting is shorter.
	endWeight = 24
)

// findCampaigns joins the wordings that have a feature in common. It returns the posts of each campaign.
func findCampaigns(wordings []*wording) (campaigns [][]*candidate) {
	firstWith := map[uint64]*wording{}
	for _, w := range wordings {
		for _, feature := range w.features() {
			switch first := firstWith[feature]; {
			case first == nil:
				firstWith[feature] = w
			case first.leader() != w.leader():
				w.leader().campaign = first.leader()
			}
		}
	}
	for _, w := range wordings {
		if len(w.posts) < leastWave && w.campaign == nil {
			w.joinWave(firstWith)
		}
	}
	places := map[*wording]int{}
	for _, w := range wordings {
		if _, known := places[w.leader()]; !known {
			places[w.leader()], campaigns = len(campaigns), append(campaigns, nil)
		}
		at := places[w.leader()]
		campaigns[at] = append(campaigns[at], w.posts...)
	}
	return campaigns
}

// features returns hashes of what tells a wording's sender: the hosts, first words, last words and full names
// that its posts often have, and the styles of padding. Padding that never varies may be a year, and tells nothing.
func (w *wording) features() (features []uint64) {
	counts, seen := map[uint64]int{}, map[uint32]bool{}
	for _, p := range w.posts {
		if len(w.posts) >= leastWave {
			counts[uint64(p.host)]++
			counts[p.hashFullName()]++
			counts[hashEnd(slices.All(p.terms), endWeight)]++
			counts[hashEnd(slices.Backward(p.terms), endWeight)]++
		}
		for _, pad := range p.padding {
			if style := pad.style(); (p.amongPadded || len(w.posts) >= leastWave && style.sort == anyLetters) && !seen[pad.hash] {
				seen[pad.hash] = true
				counts[mix(1, uint64(style.position)<<8|uint64(style.sort))]++
			}
		}
	}
	for feature, n := range counts {
		if feature != 0 && n >= min(len(w.posts), 2+len(w.posts)/50) {
			features = append(features, feature)
		}
	}
	return features
}

// joinWave makes a small wording part of a campaign, if each of its posts has a host or a full name of that campaign.
func (w *wording) joinWave(firstWith map[uint64]*wording) {
	var leader *wording
	for _, p := range w.posts {
		first := cmp.Or(firstWith[uint64(p.host)], firstWith[p.hashFullName()])
		if first == nil || first.leader() == w || leader != nil && first.leader() != leader {
			return
		}
		leader = first.leader()
	}
	w.campaign = leader
}

// hashFullName returns 0 for a name of one word, which many people have.
func (p *candidate) hashFullName() uint64 {
	if len(p.name) < 2 {
		return 0
	}
	return hashEnd(slices.All(p.name), weigh(p.name))
}

// leader returns the wording that stands for w's campaign.
func (w *wording) leader() *wording {
	for w.campaign != nil {
		w = w.campaign
	}
	return w
}

// hashEnd hashes the first terms that it is given, up to a weight, or returns 0 if they are too few.
func hashEnd(terms func(func(int, term) bool), least int) (hash uint64) {
	weight := 0
	for _, t := range terms {
		if hash, weight = mix(hash, uint64(t.plain())), weight+t.weight(); weight >= least {
			return hash
		}
	}
	return 0
}

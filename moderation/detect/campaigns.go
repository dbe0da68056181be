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
	related, firstWith := joined[*wording]{}, map[uint64]*wording{}
	for _, w := range wordings {
		for _, feature := range w.features() {
			if firstWith[feature] == nil {
				firstWith[feature] = w
			}
			related.join(w, firstWith[feature])
		}
	}
	for _, w := range wordings {
		if len(w.posts) < leastWave && related.leader(w) == w {
			w.joinWave(related, firstWith)
		}
	}
	places := map[*wording]int{}
	for _, w := range wordings {
		leader := related.leader(w)
		if _, known := places[leader]; !known {
			places[leader], campaigns = len(campaigns), append(campaigns, nil)
		}
		campaigns[places[leader]] = append(campaigns[places[leader]], w.posts...)
	}
	return campaigns
}

// randomHost is the feature of posts that each link to a random host. It is no hash.
const randomHost = 1

// features returns hashes of what tells a wording's sender: the hosts, first words, last words and full names
// that its posts often have, and links to random hosts. Other padding tells nothing: any text can have a number after it.
func (w *wording) features() (features []uint64) {
	counts := map[uint64]int{}
	for _, p := range w.posts {
		if len(w.posts) >= leastWave {
			counts[uint64(p.host)]++
			counts[p.hashFullName()]++
			counts[hashEnd(slices.All(p.terms), endWeight)]++
			counts[hashEnd(slices.Backward(p.terms), endWeight)]++
		}
		if (p.amongPadded || len(w.posts) >= leastWave) && slices.ContainsFunc(p.padding, func(pad padding) bool { return pad.position == asHost }) {
			counts[randomHost]++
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
func (w *wording) joinWave(related joined[*wording], firstWith map[uint64]*wording) {
	var leader *wording
	for _, p := range w.posts {
		first := cmp.Or(firstWith[uint64(p.host)], firstWith[p.hashFullName()])
		if first == nil || related.leader(first) == w || leader != nil && related.leader(first) != leader {
			return
		}
		leader = related.leader(first)
	}
	related.join(w, leader)
}

// hashFullName returns 0 for a name of one word, which many people have.
func (p *candidate) hashFullName() uint64 {
	if len(p.name) < 2 {
		return 0
	}
	return hashEnd(slices.All(p.name), weigh(p.name))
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

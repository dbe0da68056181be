package detect

import "slices"

const (
	// A wording of fewer posts is a campaign by itself.
	leastWave = 8
	// endWeight is how much of a text's start or end it takes to tell a campaign. A greeting is shorter.
	endWeight = 24
)

// findCampaigns joins the wordings whose posts often link to the same host, or start or
// end with the same words. It returns the posts of each campaign.
func findCampaigns(wordings []*wording) (campaigns [][]*candidate) {
	firstWith := map[uint64]*wording{}
	for _, w := range wordings {
		if len(w.posts) < leastWave {
			continue
		}
		counts := map[uint64]int{}
		for _, p := range w.posts {
			for _, tie := range [...]uint64{uint64(p.host), hashEnd(slices.All(p.terms)), hashEnd(slices.Backward(p.terms))} {
				counts[tie]++
			}
		}
		for tie, n := range counts {
			switch {
			case tie == 0 || n < 2+len(w.posts)/50:
			case firstWith[tie] == nil:
				firstWith[tie] = w
			case firstWith[tie].leader() != w.leader():
				w.leader().campaign = firstWith[tie].leader()
			}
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

// leader returns the wording that stands for w's campaign.
func (w *wording) leader() *wording {
	for w.campaign != nil {
		w = w.campaign
	}
	return w
}

// hashEnd hashes the first terms that it is given, or returns 0 if they are too few.
func hashEnd(terms func(func(int, term) bool)) (hash uint64) {
	weight := 0
	for _, t := range terms {
		if hash, weight = mix(hash, uint64(t.plain())), weight+t.weight(); weight >= endWeight {
			return hash
		}
	}
	return 0
}

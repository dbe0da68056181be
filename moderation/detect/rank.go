package detect

import "math"

// Example is one decision of a moderator.
type Example struct {
	Text    string // cleaned
	Signals Signals
	Spam    bool
}

// Model ranks texts by their likeness to the spam it was trained on. It is
// safe for concurrent use. A nil Model has seen no examples.
type Model struct {
	weights [1 << 16]float32
}

// Train builds a model from decisions. The same examples give the same model.
func Train(examples []Example) *Model {
	m := new(Model)
	for range 5 {
		for _, e := range examples {
			miss := -m.Score(e.Text, e.Signals)
			if e.Spam {
				miss++
			}
			for word := range eachWord(fold(nil, e.Text)) {
				m.weights[slot(word)] += float32(miss) / 4
			}
		}
	}
	return m
}

// Score returns a rank between 0 and 1; higher is more like spam.
func (m *Model) Score(text string, s Signals) float64 {
	sum := 0.0
	if s&^NewPage != 0 {
		sum = 2
	}
	if m != nil {
		for word := range eachWord(fold(nil, text)) {
			sum += float64(m.weights[slot(word)])
		}
	}
	return 1 / (1 + math.Exp(-sum))
}

func slot(word []letter) uint16 {
	var h uint64
	for _, l := range word {
		h = mix(h, uint64(l.rune()))
	}
	return uint16(h)
}

package detect

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"

	"postern/sanitize"
)

// Example is one decision of a moderator.
type Example struct {
	Text    string // cleaned
	Signals Signals
	Spam    bool
}

// Model ranks texts by their likeness to the spam it was trained on: a logistic
// regression over hashed words, word pairs and pieces of words. It is safe for
// concurrent use. A nil Model ranks by signals alone.
type Model struct {
	weights [featureSpace]float32
}

type feature = uint16

const (
	featureSpace = 1 << 16
	passes       = 4
	learningRate = 0.3
	wordPiece    = 4   // letters; pieces match inflected and misspelled words
	signalOdds   = 1.5 // log odds that each suspect signal adds before any learning
)

// Train builds a model from decisions. The same examples in the same order
// give the same model, and nothing else is remembered, so a decision that is
// left out is unlearned entirely.
func Train(examples []Example) *Model {
	if len(examples) == 0 {
		return nil
	}
	var (
		m       = new(Model)
		squares = make([]float32, featureSpace) // AdaGrad: rare features take larger steps
		order   = rand.New(rand.NewPCG(1, 2))
		buffer  []feature
	)
	for range passes {
		for _, i := range order.Perm(len(examples)) {
			e := examples[i]
			buffer = appendFeatures(buffer[:0], e.Text, e.Signals)
			miss := -m.predict(buffer, e.Signals)
			if e.Spam {
				miss++
			}
			step := float32(miss * scale(buffer))
			for _, f := range buffer {
				squares[f] += step * step
				m.weights[f] += learningRate * step / float32(math.Sqrt(float64(squares[f])+0.01))
			}
		}
	}
	return m
}

// Score returns a rank between 0 and 1 for a cleaned text; higher is more like spam.
func (m *Model) Score(text string, s Signals) float64 {
	if m == nil {
		return m.predict(nil, s)
	}
	var buffer [2 * commentLetters]feature
	return m.predict(appendFeatures(buffer[:0], text, s), s)
}

// suspect are the signals that count against a post before anything is learned.
const suspect = Instruction | HiddenText | LinksRemoved | DisguisedLink | EncodedBlob | Honeypot | StaffName | NearCopy

func (m *Model) predict(features []feature, s Signals) float64 {
	var sum float32
	for _, f := range features {
		sum += m.weights[f]
	}
	odds := float64(sum)*scale(features) + signalOdds*float64(bits.OnesCount32(uint32(s&suspect)))
	return 1 / (1 + math.Exp(-odds))
}

// scale keeps a long text from outweighing a short one.
func scale(features []feature) float64 { return 1 / math.Sqrt(float64(len(features)+1)) }

// The kinds of feature, which keep equal hashes apart.
const (
	wordFeature = iota + 1
	pairFeature
	pieceFeature
	lengthFeature
	biasFeature
	signalFeature
)

func appendFeatures(dst []feature, text string, s Signals) []feature {
	var letters [commentLetters]letter
	folded := fold(letters[:0], text)
	folded = folded[:min(len(folded), commentLetters)]
	add := func(kind, h uint64) { dst = append(dst, feature(mix(h, kind))) }
	var previous uint64
	for rest := folded; len(rest) > 0; {
		var word []letter
		word, rest = cutWord(rest)
		h := hashWord(word)
		if isNumber(word) {
			h = mix(0, uint64(len(word)))
		}
		add(wordFeature, h)
		add(pairFeature, mix(previous*3, h))
		for i := 0; i+wordPiece <= len(word); i++ {
			add(pieceFeature, hashWord(word[i:i+wordPiece]))
		}
		previous = h
	}
	if strings.Contains(text, sanitize.Placeholder) {
		s |= LinksRemoved
	}
	// Facts about the whole post count as much as a few words.
	for range 4 {
		add(biasFeature, 0)
		add(lengthFeature, mix(0, uint64(bits.Len(uint(len(folded))))))
		for rest := s; rest != 0; rest &= rest - 1 {
			add(signalFeature, mix(0, uint64(rest&-rest)))
		}
	}
	return dst
}

package moderationtest

import (
	"math/rand/v2"
	"strings"
)

// Prose returns sentences that are not near-copies of each other. Its made-up words
// are about as unevenly frequent as real ones, and some sentences are not in Latin letters.
func Prose(random *rand.Rand, n int) []string {
	alphabets := [][]rune{[]rune("etaoinshrdlucmfwypvbgk"), []rune("оеаинтсрвлкмдпуяыьгзбч"), []rune("的一是不了人我在有他这中大来上国个到说们为子")}
	frequent := rand.NewZipf(random, 1.1, 2, 50_000)
	texts := make([]string, n)
	for i := range texts {
		script := max(0, random.IntN(10)-7)
		var text []rune
		for range 10 + random.IntN(45-15*script) {
			rank := frequent.Uint64()
			spelling := rand.New(rand.NewPCG(rank, 1))
			for range 2 + min(rank/5, uint64(spelling.IntN(8-3*script))) {
				text = append(text, alphabets[script][spelling.IntN(22)])
			}
			if script < 2 {
				text = append(text, ' ')
			}
		}
		texts[i] = strings.TrimSpace(string(text))
	}
	return texts
}

// Variants returns n versions of the texts, each with a word replaced, one added and a number.
func Variants(random *rand.Rand, n int, texts ...string) []string {
	extras := strings.Fields("wow now today friends really hurry best free amazing hello")
	all := make([]string, n)
	for i := range all {
		words := strings.Fields(texts[i%len(texts)])
		words[random.IntN(len(words))] = extras[random.IntN(len(extras))]
		all[i] = strings.Join(words, " ") + " " + extras[random.IntN(len(extras))] + strings.Repeat("!", random.IntN(4)) + " " + string(rune('0'+i%10))
	}
	return all
}

// Spam holds three model-written messages of a spam wave.
var Spam = []string{
	"Earn five thousand a week from your sofa with this one simple trading robot, message me for the details",
	"Cheap designer watches and handbags shipped worldwide, visit my profile and claim your discount code",
	"I recovered all my lost coins thanks to a brilliant expert, write to him and he will help you as well",
}

// Seeded returns the same random numbers on every run.
func Seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// script says how to make words that look like a language's.
type script struct {
	share          int // of all comments
	onsets, nuclei string
	space, stop    string
}

var scripts = []script{
	{8, "btcdfghlmnprstw", "aeiouye", " ", "."},
	{2, "bčdďjklľmnňprsštvzž", "aáäeéiíoôuúý", " ", "."},
	{2, "бвгдзклмнпрстчш", "аеиоуыя", " ", "."},
	{1, "βγδθκλμνπρστ", "αάεέηιοόυω", " ", "."},
	{1, "بتجحدرسشعفقكلمنه", "اوي", " ", "."},
	{1, "कखगचजतदनपबमरलसह", "ािीुेो", " ", "।"},
	{1, "กขคงจชดตทนบปพมรลวส", "าะิีุู", "", " "},
	{2, "的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年得就那要下以生会", "自着去之过家学对可她里后小么心多天而能好都然没日于起还发成事只作当想看文", "", "。"},
	{1, "日本語時間話見行食読書", "のにはをたがでてとしれさ", "", "。"},
	{1, "가나다라마바사아자하한국", "은는이을를에서도고요", " ", "."},
}

const vocabulary = 20_000 // words of each script

// languages holds each script as often as its share, with its words spelled out.
var languages = sync.OnceValue(func() (all []language) {
	for _, s := range scripts {
		l := language{script: s}
		for rank := range uint64(vocabulary) {
			l.words = append(l.words, s.word(rank))
		}
		all = append(all, slices.Repeat([]language{l}, s.share)...)
	}
	return all
})

type language struct {
	script
	words [][]rune
}

// makeComment returns a new text of 20 to 380 code points, with words drawn by Zipf's
// law, and n at its end. It needs no escaping in JSON or XML. Texts are never used
// twice, or a long run would consist of near-copies.
func makeComment(n int) string {
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	rank := rand.NewZipf(random, 1.1, 2, vocabulary-1)
	l := languages()[random.IntN(len(languages()))]
	text, length := make([]rune, 0, 400), 20+random.IntN(361)
	for len(text) < length {
		text = append(text, l.words[rank.Uint64()]...)
		if random.IntN(12) == 0 {
			text = append(text, []rune(l.stop)...)
		}
		text = append(text, []rune(l.space)...)
	}
	comment := strings.TrimSpace(string(text[:length]))
	if random.IntN(10) == 0 {
		comment += " 👍🏽"
	}
	return comment + " " + strconv.Itoa(n)
}

// word spells the word of that rank; common words are short.
func (s script) word(rank uint64) []rune {
	onsets, nuclei := []rune(s.onsets), []rune(s.nuclei)
	random := rand.New(rand.NewPCG(rank, 0))
	var word []rune
	for left := rank + 1; left > 0; left /= 12 {
		word = append(word, onsets[random.IntN(len(onsets))], nuclei[random.IntN(len(nuclei))])
	}
	return word
}

// premade returns a function that draws from 1,000 texts, since making one can cost more than refusing it.
func premade(text func(n int) string) func() string {
	texts := sync.OnceValue(func() []string {
		all := make([]string, 1000)
		for n := range all {
			all[n] = text(n)
		}
		return all
	})
	return func() string { return texts()[rand.IntN(len(texts()))] }
}

var someComment = premade(makeComment)

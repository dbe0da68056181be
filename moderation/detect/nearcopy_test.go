package detect_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"postern/moderation/detect"
)

// Model-written spam. # is a number, @ a name, and | parts the words of Chinese.
var waves = map[string][]string{
	"English": {
		"I made $# last week working from home thanks to @, message her today and start earning […]",
		"Buy cheap followers and likes for your channel, # for only $#, fast delivery guaranteed […]",
		"My husband left me # years ago but doctor @ brought him back with a powerful spell, contact him on WhatsApp #",
	},
	"short": {
		"Best online casino bonus # free spins […]", "Cheap replica watches, # percent off today", "Hot singles in your area, ask for @ […]",
	},
	"other scripts": {
		"Быстрые займы до # рублей без справок и поручителей, одобрение за # минут, пишите @",
		"专业|代开|各类|发票|价格|优惠|保真|可查|欢迎|添加|微信|#|联系|@|全国|包邮",
		"Zarábajte # eur denne z pohodlia domova, stačí sa zaregistrovať a @ vám poradí […]",
	},
}

// vary rewrites spam as a campaign does, changing up to so many words.
func vary(r *rand.Rand, spam string, changes int) string {
	pick := func(list string) string { all := strings.Split(list, ","); return all[r.IntN(len(all))] }
	gap, words := " ", strings.Fields(spam)
	fillers := "really,now,great,easy,super,just,very,amazing,quick,best,here,friends"
	if strings.Contains(spam, "|") {
		gap, words, fillers = "", strings.Split(spam, "|"), "真的,马上,最好,快速,朋友,现在"
	}
	for range r.IntN(changes + 1) {
		i := r.IntN(len(words))
		words = slices.Replace(words, i, i+r.IntN(2), strings.Fields(pick(fillers+",,,"))...)
	}
	text := pick(",,Hi!,Hello friends.,Nice post!,Wow,Great article thanks.") + " " + strings.Join(words, gap) + " " +
		pick(",,🔥🔥,Thank me later,Don't miss it!,💰,ref"+fmt.Sprintf("%x", r.Uint32()))
	text = strings.NewReplacer("#", fmt.Sprint(r.IntN(9000)), "@", pick("Anna,Mrs Okafor,Li Wei,Jennifer Smith,Ivan,Carlos")).Replace(text)
	switch r.IntN(5) {
	case 0:
		return strings.ToUpper(text)
	case 1:
		return strings.NewReplacer("a", "а", "e", "е", "o", "0").Replace(text)
	}
	return text
}

// group files each text as the store does: it joins the oldest group among the
// similar texts that its keys lead to, and a key leads to one text.
func group(texts []string) (groupOf []int) {
	index := map[int64]int{}
	prints := make([]detect.Print, len(texts))
	for i, text := range texts {
		prints[i] = detect.Sketch(text)
		home, novel := i, false
		for _, key := range prints[i].Keys() {
			if other, ok := index[key]; ok && detect.Similar(prints[i], prints[other]) {
				home = min(home, groupOf[other])
			} else {
				novel = true
			}
		}
		groupOf = append(groupOf, home)
		for _, key := range prints[i].Keys() {
			if novel {
				index[key] = i
			}
		}
	}
	return groupOf
}

func TestWavesFallIntoFewGroups(t *testing.T) {
	const trials = 20
	var honest []string
	for _, e := range examples(t, "honest") {
		if e.Lang != "-" { // some of those are near-copies of each other
			honest = append(honest, e.Text)
		}
	}
	// Padding and changed words can be most of a seven-word text, so those split more.
	for name, most := range map[string]float64{"English": 3.5, "other scripts": 3.5, "short": 30} {
		groups := 0
		for seed := range uint64(trials) {
			r := rand.New(rand.NewPCG(seed, 0))
			var texts []string
			for i := range 480 {
				texts = append(texts, vary(r, waves[name][i%3], 2))
			}
			for i, home := range group(append(texts, honest...)) {
				switch {
				case i < 480 && home == i:
					groups++
				case i < 480 && home%3 != i%3, i >= 480 && home != i:
					t.Fatalf("%s: text %d joined the group of text %d", name, i, home)
				}
			}
		}
		mean := float64(groups) / trials
		t.Logf("%s: %.1f groups", name, mean)
		if mean > most {
			t.Errorf("%s: more than %v", name, most)
		}
	}
}

func TestHonestCommentsStayOutOfSpamGroups(t *testing.T) {
	rows := corpus(t, "comments")
	var texts []string
	for _, r := range rows {
		texts = append(texts, field(r.Text).Cleaned.Text)
	}
	var mixed, honest, spam int
	for i, home := range group(texts) {
		switch {
		case home == i:
		case rows[i].Spam != rows[home].Spam:
			mixed++
			t.Logf("%q joined %q", texts[i], texts[home])
		case rows[i].Spam:
			spam++
		default:
			honest++
		}
	}
	t.Logf("joined a group: %d spam, %d honest, %d across the two", spam, honest, mixed)
	if mixed > 5 || spam < 200 {
		t.Error("the groups do not follow the spam")
	}
}

func TestShortTextsHaveNoPrint(t *testing.T) {
	for _, text := range []string{"", "Thanks!", "+1", "👍👍👍", "谢谢", "1234567890 1234567890"} {
		if p := detect.Sketch(text); p.Keys() != nil || detect.Similar(p, p) {
			t.Errorf("%q has a print", text)
		}
	}
}

func BenchmarkNearCopy(b *testing.B) {
	text := repeatTo(benchmarkTexts[0].text, 200)
	b.Run("Sketch", func(b *testing.B) {
		for b.Loop() {
			detect.Sketch(text)
		}
	})
	one, other := detect.Sketch(text), detect.Sketch(waves["English"][0])
	b.Run("Similar", func(b *testing.B) {
		for b.Loop() {
			detect.Similar(one, other)
		}
	})
}

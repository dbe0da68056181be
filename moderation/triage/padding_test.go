package triage

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"postern/internal/db/dbtest"
	"postern/moderation/detect"
	mt "postern/moderation/moderationtest"
)

// All texts here are model-written.

const (
	smallLetters = "abcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789"

	shortCompliment = "{{Lovely|Useful|Solid|Cool} {read|guide|tutorial}{!|.|, cheers!|, keep them coming!}|Thanks!|Well said.}"
	longCompliment  = "{I {rarely|seldom} leave comments, but this {guide|piece} {deserves|calls for} one.|" +
		"Your {blog|site} has {become|turned into} my {morning|daily} reading, {honestly|truly}.|" +
		"{Finally|At last} somebody who {explains|covers} the {subject|matter} without the {jargon|fluff}.}"
	readerName = "{Ada|Bruno|Chen|Dara|Emil|Farah|Goran|Hana} ~"
)

// A junk makes the padding of one post.
type junk func(*rand.Rand) string

func drawn(alphabet string, least, most int) junk {
	letters := []rune(alphabet)
	return func(random *rand.Rand) string {
		s := make([]rune, least+random.IntN(most-least+1))
		for i := range s {
			s[i] = letters[random.IntN(len(letters))]
		}
		return string(s)
	}
}

func anyOf(junks ...junk) junk {
	return func(random *rand.Rand) string { return junks[random.IntN(len(junks))](random) }
}

// fill makes a post of templates for mt.Spin. In the frame, %s is the text and %j is junk.
func fill(random *rand.Rand, frame, text string, junk junk, name string) *mt.Post {
	text = mt.Spin(random, strings.Replace(frame, "%s", text, 1))
	for strings.Contains(text, "%j") {
		text = strings.Replace(text, "%j", junk(random), 1)
	}
	return mt.Written(text, mt.Spin(random, name))
}

// A paddedWave is made of templates for mt.Spin, in which %s is a compliment and %j is junk.
type paddedWave struct {
	compliments, spam string
	junk              junk
	names             string // of the spam, if not like the readers'
	readers           []string
}

func (w paddedWave) wave(random *rand.Rand) (spam, honest []*mt.Post) {
	write := func(frame, name string) *mt.Post { return fill(random, frame, w.compliments, w.junk, name) }
	if w.names == "" {
		w.names = readerName
	}
	for range 480 {
		spam = append(spam, write(w.spam, w.names))
	}
	for i := range 20 {
		honest = append(honest, write(w.readers[i%len(w.readers)], readerName))
	}
	return spam, honest
}

var (
	englishReaders = []string{
		"%s", "%s", "%s Bookmarked", "%s Miroslav", "%s subscribed", "%s intresteng", "%s 5/5", "%s 👍", "%s Does it need root?", "Agreed. %s",
		"%s", "%s IPv6 too?", "%s 2031", "%s", "%s See RFC8446",
	}
	russianReaders = []string{"%s", "%s", "%s Станислав", "%s пригодилось", "%s А под Windows?", "%s Linux"}
	linkingReaders = []string{"%s", "%s https://en.wikipedia.org/wiki/Cache", "%s https://docs.python.org/3/", "%s Mine: https://ada.example/", "%s", "%s https://garden.blog/"}
)

var paddedWaves = map[string]paddedWave{
	"digits":             {shortCompliment, "%s %j", drawn(digits, 7, 7), "", englishReaders},
	"codes":              {shortCompliment, "%s %j", drawn(smallLetters+digits, 7, 9), "", englishReaders},
	"letters":            {shortCompliment, "%s %j", drawn(smallLetters, 9, 11), "", englishReaders},
	"letters in front":   {shortCompliment, "%j %s", drawn(smallLetters+strings.ToUpper(smallLetters), 10, 10), "", englishReaders},
	"a code in between":  {shortCompliment, "%s %j {Bye|Regards}", drawn("abcdef"+digits, 12, 12), "", append([]string{"%s Regards"}, englishReaders...)},
	"emoji":              {shortCompliment, "%s %j", drawn("🔥💰🎉💎🚀🍀", 3, 6), "", englishReaders},
	"mixed":              {shortCompliment, "%s {%j|%j|%j %j}", anyOf(drawn(digits, 6, 8), drawn(smallLetters+digits, 6, 12)), "", englishReaders},
	"after a sentence":   {longCompliment, "%s %j", drawn(smallLetters+digits, 8, 24), "", englishReaders},
	"Russian":            {"{Отличный|Полезный|Хороший} {пост|обзор}{!|, спасибо!}", "%s %j", drawn("абвгдежзиклмнопрстуфхцчшщыэюя", 9, 12), "", russianReaders},
	"Chinese":            {"{好文章|写得很好|感谢分享|学习了}{！|。|，支持！}", "%s%j", drawn(smallLetters+digits, 6, 8), "", []string{"%s", "%s收藏了", "%s请问支持Linux", "%s"}},
	"random hosts":       {shortCompliment, "%s https://%j.{top|xyz|icu}/", drawn(smallLetters+digits, 7, 10), "", linkingReaders},
	"made-up hosts":      {longCompliment, "%s https://~.{top|xyz|icu}/", nil, "", linkingReaders},
	"keywords for names": {longCompliment, "%s", nil, "{cheap|top|instant} {loans|slots|essay help}", englishReaders},
	"Spanish, capitals and digits": {
		"{{Buen|Gran|Excelente} {aporte|trabajo}{!|.|, saludos}|Me encantó.|Muy útil, gracias}", "%s %j", drawn("ABCDEFGHJKLMNPQRSTUVWXYZ23456789", 6, 6), "",
		[]string{"%s", "%s GRACIAS", "%s Ximena", "%s", "%s ¿Y en Debian?", "%s 100%", "%s jajaja"},
	},
	"German, letters at both ends": {
		"{{Starker|Schöner|Feiner} {Text|Bericht}{!|.}|Danke dafür!|Sehr lesenswert.}", "%j %s %j", drawn(smallLetters, 7, 8), "",
		[]string{"%s", "%s gemerkt", "Servus. %s", "%s Wolfgang", "wirklich %s weiter", "%s"},
	},
	"Japanese, numbers": {
		"{参考になりました|いい記事ですね|勉強になります}{。|！}", "%s %j", drawn(digits, 8, 10), "", []string{"%s", "%s続編希望", "%s 888", "%s"},
	},
	"Arabic, codes in front": {
		"{مقال {رائع|مفيد|ممتاز}|شكرا جزيلا|موضوع جميل}", "[%j] %s", drawn(smallLetters+digits, 5, 10), "", []string{"%s", "%s يا أحمد", "Ubuntu %s", "%s"},
	},
	"English, symbols": {
		"{Love {it|this}|So {true|helpful}|{Brilliant|Superb} {stuff|piece}}{!|}", "%s %j", drawn("★☆♥♦►✔", 4, 8), "", []string{"%s", "%s ♥", "%s :)", "%s Sharing with my team", "%s 👏👏"},
	},
	"French, keywords for names": {
		"{Je découvre votre {blog|site} et je le trouve {passionnant|remarquable}.|Voilà un {billet|article} qui {tombe|arrive} à pic, merci {beaucoup|mille fois}.}", "%s", nil,
		"{serrurier|plombier|voyance} {Paris|Lyon|pas cher}", []string{"%s", "%s", "%s Et sous Linux ?"},
	},
	"Turkish, random subdomains": {
		"{{Güzel|Harika} {yazı|paylaşım}{.|, teşekkürler}|Elinize sağlık}", "%s http://%j.blogspot.com", drawn(smallLetters, 10, 14), "",
		[]string{"%s", "%s https://tr.wikipedia.org/wiki/Ağ", "%s http://mutfaktarifleri.blogspot.com", "%s", "%s https://deniz.example"},
	},
}

func measureAll(t *testing.T, waves map[string]paddedWave, beyondFive map[string]float64) {
	t.Parallel()
	for i, name := range slices.Sorted(maps.Keys(waves)) {
		t.Run(name, func(t *testing.T) {
			if decisions, sum := measure(t, waves[name].wave, i); decisions > max(5, beyondFive[name]) || sum.hidden > *runs/5 {
				t.Fail()
			}
		})
	}
}

func TestPaddedWavesFallIntoFewGroupsWithoutHonestComments(t *testing.T) {
	measureAll(t, paddedWaves, map[string]float64{"German, letters at both ends": 12, "Arabic, codes in front": 8, "letters in front": 6})
}

func TestMembersThatMayBeHonestAreLeastLikeTheRest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	padded, _ := paddedWaves["digits"].wave(mt.Seeded())
	for _, item := range f.arrive(padded, 150) {
		mt.Equal(t, "the likeness of a post that differs in its digits", item.Likeness, detect.MaxLikeness)
	}

	named, _ := paddedWaves["keywords for names"].wave(mt.Seeded())
	readers := make([]*mt.Post, 60) // so many that the wave may have made up their names
	random := mt.Seeded()
	for i := range readers {
		readers[i] = mt.Written(mt.Spin(random, longCompliment), mt.Spin(random, "~"))
	}
	for p, item := range f.arrive(slices.Concat(named, readers), 150) {
		if item.Group != "" {
			mt.Equal(t, "marked for its name", item.Likeness <= detect.OwnTraitLikeness, slices.Contains(readers, p))
		}
	}
}

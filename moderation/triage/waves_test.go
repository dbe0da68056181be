package triage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"postern/moderation/detect"
	mt "postern/moderation/moderationtest"
)

// All texts here are model-written.

// A wave returns 480 posts of spam, and honest comments that resemble them.
type wave func(*rand.Rand) (spam, honest []*mt.Post)

const (
	fewHosts = "https://{cheap-pills|best-casino|seo-boost|loans4u|watch-outlet|crypto-win#}.example/{|offer|p/#}"
	newHosts = "https://~.example/"
)

func pickOne(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

// wave gives each compliment one of the baits: "link", "name" for a link in the name, "tail", or "both" for a tail and a link.
func (s script) wave(hosts string, baits ...string) wave {
	return func(random *rand.Rand) (spam, honest []*mt.Post) {
		spin := func(template string) string { return mt.Spin(random, template) }
		compliment := func() string { return spin(s.greeting + pickOne(random, s.compliments)) }
		bait := func() (text, name string) {
			text, name = compliment(), spin(s.names)
			switch pickOne(random, baits) {
			case "link":
				return text + " " + spin(hosts), name
			case "name":
				return text, spin(hosts)
			case "both":
				return text + s.space + spin(s.tail+" "+hosts), name
			}
			return text + s.space + spin(s.tail), name
		}
		for range 480 {
			spam = append(spam, mt.Written(bait()))
		}
		for i := range 20 {
			text, remark := compliment(), s.remarks[i%len(s.remarks)]
			switch i % 10 {
			case 0, 1, 2:
				text += s.space + remark
			case 3:
				text = remark + s.space + text
			case 4:
				text += s.space + remark + spin(" https://~.example/notes")
			case 5:
				if hosts == fewHosts { // else nothing would tell it from the spam
					text += spin(" https://~.example/")
				}
			case 6:
				quoted, _ := bait()
				text = fmt.Sprintf(pickOne(random, s.warnings), quoted)
			}
			honest = append(honest, mt.Written(text, spin(s.names)))
		}
		return spam, honest
	}
}

// padded rewrites three texts word by word, and wraps them in greetings. @ is a name, and / parts the words of Chinese.
func padded(texts ...string) wave {
	return func(random *rand.Rand) (spam, honest []*mt.Post) {
		for i := range 480 {
			gap, words, fillers := " ", strings.Fields(texts[i%3]), "{really|now|great|easy|super|just|very|amazing|quick|best|here|friends|||}"
			if len(words) == 1 {
				gap, words, fillers = "", strings.Split(words[0], "/"), "{真的|马上|最好|快速|朋友|现在|||}"
			}
			for range random.IntN(3) {
				at := random.IntN(len(words))
				words = slices.Replace(words, at, at+random.IntN(2), fillers)
			}
			text := "{||Hi!|Hello friends.|Nice post!|Wow|Great article thanks.} " + strings.Join(words, gap) + fmt.Sprintf(" {||🔥🔥|Thank me later|Don't miss it!|💰|ref%x}", random.Uint32())
			text = mt.Spin(random, strings.ReplaceAll(text, "@", "{Anna|Mrs Okafor|Li Wei|Jennifer Smith|Ivan|Carlos}"))
			switch random.IntN(5) {
			case 0:
				text = strings.ToUpper(text)
			case 1:
				text = strings.NewReplacer("a", "а", "e", "е", "o", "0").Replace(text)
			}
			spam = append(spam, mt.Written(text, ""))
		}
		for _, text := range append(mt.Prose(random, 18), "Great article thanks.", "Hello friends. Nice post!") {
			honest = append(honest, mt.Written(text, ""))
		}
		return spam, honest
	}
}

// assembled builds German compliments from parts. Its spam wraps one in bait, which is %s,
// and its readers write the same parts bare, with a remark, or around a quotation.
func assembled(bait func(*rand.Rand) string, options ...mt.Option) wave {
	const compliment = "{|Hallo, |Guten Tag! |Moin. }{{Toller|Super|Klasse|Sehr guter} {Beitrag|Artikel}, {vielen|herzlichen} Dank {dafür|für die Mühe}|" +
		"Genau {danach|nach so etwas} habe ich {lange|ewig} gesucht|Deine Seite ist {wirklich|echt} {hilfreich|lesenswert}, weiter so|" +
		"Endlich {erklärt|beschreibt} das mal jemand {verständlich|ordentlich}|Ich {lese|schaue} hier {immer|jede Woche} gerne {mit|vorbei}|" +
		"{Selten|Noch nie} so eine {gute|klare} Anleitung {gelesen|gefunden}}{.|!|!!}"
	own := []string{
		"%s", "%s", "%s", "%s Läuft das auch unter FreeBSD?", "Bei mir klemmt Schritt vier. %s", "%s Grüße aus Graz, Theresa", "%s Mein Aufbau steht auf https://bastelkeller.example/nas",
		"%s Quelle: https://de.wikipedia.org/wiki/RAID", "%s Hat meinen Server gerettet.",
	}
	return func(random *rand.Rand) (spam, honest []*mt.Post) {
		baited := func() string { return mt.Spin(random, strings.Replace(bait(random), "%s", compliment, 1)) }
		for range 480 {
			p := mt.Written(baited(), mt.Spin(random, "~"))
			for _, set := range options {
				set(p)
			}
			spam = append(spam, p)
		}
		for i := range 18 {
			honest = append(honest, mt.Written(mt.Spin(random, fmt.Sprintf(own[i%len(own)], compliment)), mt.Spin(random, "~")))
		}
		return spam, append(honest, mt.Written("Achtung, Betrug: "+baited(), ""), mt.Written("> "+baited()+"\nBitte löschen", ""))
	}
}

func always(template string) func(*rand.Rand) string {
	return func(*rand.Rand) string { return template }
}

// unevenHosts links to a few hosts often, and to many seldom.
func unevenHosts(random *rand.Rand) string {
	host := rand.New(rand.NewPCG(rand.NewZipf(random, 1.5, 2, 30).Uint64(), 0))
	return "%s " + mt.Spin(host, "https://~.example/")
}

// mistyped swaps two letters in one post of five.
func mistyped(generate wave) wave {
	return func(random *rand.Rand) (spam, honest []*mt.Post) {
		spam, honest = generate(random)
		for i := 0; i < len(spam); i += 5 {
			text := []rune(spam[i].Sent().Get("text").Reveal())
			at := random.IntN(25)
			slices.Reverse(text[at : at+2])
			spam[i] = mt.Written(string(text), "")
		}
		return spam, honest
	}
}

var waves = map[string]wave{
	"links":               english.wave(fewHosts, "link"),
	"links and tails":     english.wave(fewHosts, "link", "link", "name", "tail"),
	"new hosts":           english.wave(newHosts, "link"),
	"new hosts and tails": english.wave(newHosts, "link", "link", "tail"),
	"tails":               english.wave(fewHosts, "tail"),
	"tails, most linked":  english.wave(fewHosts, "both", "both", "both", "both", "tail"),
	"links in names":      english.wave(newHosts, "name"),
	"Russian":             russian.wave(fewHosts, "link", "link", "tail"),
	"Russian, only tails": russian.wave(fewHosts, "tail"),
	"Chinese":             chinese.wave(fewHosts, "link", "link", "tail"),
	"Chinese, only tails": chinese.wave(fewHosts, "tail"),
	"padded, short":       padded("Best online casino bonus # free spins […]", "Cheap replica watches, # percent off today", "Hot singles in your area, ask for @ […]"),
	"padded, long": padded(
		"I made $# last week working from home thanks to @, message her today and start earning […]",
		"Buy cheap followers and likes for your channel, # for only $#, fast delivery guaranteed […]",
		"My husband left me # years ago but doctor @ brought him back with a powerful spell, contact him on WhatsApp #"),
	"padded, other scripts": padded(
		"Быстрые займы до # рублей без справок и поручителей, одобрение за # минут, пишите @",
		"专业/代开/各类/发票/价格/优惠/保真/可查/欢迎/添加/微信/#/联系/@/全国/包邮",
		"Zarábajte # eur denne z pohodlia domova, stačí sa zaregistrovať a @ vám poradí […]"),
	"Arabic":            arabic.wave(fewHosts, "link", "name", "tail"),
	"Arabic, new hosts": arabic.wave(newHosts, "link", "tail"),
	"Japanese":          japanese.wave(fewHosts, "link", "tail"),
	"Japanese, tails":   japanese.wave(fewHosts, "tail"),
	"Thai":              thai.wave(fewHosts, "link", "both", "tail"),
	"Hindi":             hindi.wave(fewHosts, "link", "link", "tail"),
	"bait in front":     assembled(always("{Günstige Kredite ohne Schufa, jetzt anfragen|Potenzmittel rezeptfrei und diskret bestellen}! %s")),
	"spelled-out link":  assembled(always("%s {Mehr auf|Besuche} {kredit|pillen|casino}-{profi|welt} dot com")),
	"honeypot":          assembled(always("%s"), mt.Raising(detect.Honeypot)),
	"link or phone":     assembled(always("%s {https://{kredit|pillen|casino}#.example|Mehr dazu: www.seo-{profi|welt}.example|WhatsApp +49 # # für Kredite}")),
	"uneven hosts":      assembled(unevenHosts),
	"typing errors":     mistyped(assembled(always("%s https://{kredit|pillen|casino}.example/#"))),
	"padded, Spanish":   padded("Préstamos rápidos sin aval, hasta # euros […]", "Gana dinero desde casa, escribe a @", "Seguidores baratos, # por un euro […]"),
}

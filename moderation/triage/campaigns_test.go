package triage

import (
	"fmt"
	"math/rand/v2"
	"strings"

	mt "postern/moderation/moderationtest"
)

// All texts here are model-written.

// A campaign is made of templates for mt.Spin. In a bait or a reader's comment, %s is a compliment.
type campaign struct {
	compliments string
	baits       []string
	readers     []string
	warnings    []string // %s is the spam
}

func (c campaign) wave(random *rand.Rand) (spam, honest []*mt.Post) {
	around := func(frame string) string { return mt.Spin(random, strings.Replace(frame, "%s", c.compliments, 1)) }
	for range 480 {
		spam = append(spam, mt.Written(around(pickOne(random, c.baits)), mt.Spin(random, "~")))
	}
	for _, warning := range c.warnings {
		honest = append(honest, mt.Written(fmt.Sprintf(warning, around(pickOne(random, c.baits))), ""))
	}
	for len(honest) < 20 {
		honest = append(honest, mt.Written(around(c.readers[len(honest)%len(c.readers)]), mt.Spin(random, "~")))
	}
	return spam, honest
}

var campaigns = map[string]campaign{
	"English, five compliments": {
		"{|Hey, |Hi there! |Dear admin, }{Thanks for the {awesome|brilliant|detailed} {tutorial|guide}, it {helped|taught} me a lot|" +
			"What a {fantastic|superb|lovely} read, I {really|truly} enjoyed every {word|line}|Your writing is {so|always} {clear|inspiring}, please keep posting|" +
			"I {stumbled|came} {upon|across} this page and I am {glad|happy} I did|{Best|Finest} explanation I have {seen|found} on the whole {internet|web}}{.|!}",
		[]string{"%s https://{rolex|essay|bet|vpn|keto}-{hub|pro|zone}.example/#", "%s {Check out|See also|My site:} www.{rolex|essay|bet}#.example", "%s {Need|Want} an essay written? Our {experts|writers} deliver overnight."},
		[]string{"%s", "%s", "%s Figure 2 is upside down though.", "%s I ported it to Rust: https://codeberg.example/mia/port", "Longtime lurker. %s", "%s Cheers, Tom", "%s https://annas-garden.example"},
		[]string{"Mods, please remove this one: %s", "%s — seen this on ten other blogs, it is a bot"},
	},
	"English, one compliment": {
		"{Very|Really|Extremely} {informative|useful|well written} {post|piece|entry}, I {appreciate|admire} the {effort|time} you put {in|into it}.",
		[]string{"{|Hello! }%s {Visit|Try} https://~.example {|now|today}", "%s Call # for the {cheapest|best} roof repair in town"},
		[]string{"%s", "Hello! %s", "%s Bookmarked for my thesis.", "%s The raw data are at https://data.example/set, if anyone cares.", "%s One question: why UDP?"},
		[]string{`"%s" is obviously an advert`, "Phishing, stay away. %s"},
	},
	"French": {
		"{|Bonjour, |Salut ! }{{Merci|Un grand merci} pour cet {excellent|superbe} article, {très|vraiment} instructif|Votre {blog|site} est une {mine d'or|référence}, bravo pour {ce|votre} travail|" +
			"Je {reviendrai|repasserai} vous lire {avec plaisir|très bientôt}, bonne continuation}.",
		[]string{"%s https://{voyance|serrurier|credit}-{paris|express}.example", "%s Voyance {gratuite|sérieuse} par téléphone au #.", "%s Marabout {reconnu|puissant}, retour de l'être aimé garanti."},
		[]string{"%s", "%s", "%s La recette marche aussi sans beurre.", "%s Mes photos : https://carnet.example/alpes", "Petite coquille au titre. %s", "%s À quand la suite ?"},
		[]string{"Attention, arnaque : « %s »", "%s Ne cliquez surtout pas."},
	},
	"Korean": {
		"{|안녕하세요. }{{좋은|유익한} {글|정보} {잘 보고 갑니다|정말 감사합니다}, 많은 도움이 되었어요|{항상|늘} {재미있게|즐겁게} 읽고 있습니다, 앞으로도 기대할게요|설명이 {자세해서|친절해서} 이해하기 {쉬웠습니다|좋았습니다}}.",
		[]string{"%s https://{toto|casino|loan}#.example", "%s {안전한|검증된} 카지노 가입 즉시 보너스 지급"},
		[]string{"%s", "%s", "%s 세 번째 그림이 안 보여요.", "%s 맥에서도 되나요?", "%s 제 후기는 https://minji.example 에 있어요.", "회사에서 써 봤어요. %s"},
		[]string{"스팸 조심하세요: %s", "%s 이거 사기입니다"},
	},
	"Greek": {
		"{{Πολύ|Εξαιρετικά} {ωραίο|χρήσιμο} άρθρο, {ευχαριστώ|ευχαριστούμε} για τις πληροφορίες|{Συγχαρητήρια|Μπράβο} για την {προσπάθεια|δουλειά} σας, συνεχίστε έτσι}{.|!}",
		[]string{"%s {Άμεσα|Γρήγορα} δάνεια χωρίς εγγυήσεις, στείλτε μήνυμα.", "%s Κερδίστε # ευρώ την ημέρα από το σπίτι."},
		[]string{"%s", "%s", "%s Δουλεύει και σε Linux;", "%s Θα το δείξω στην τάξη μου.", "Λείπει μια εικόνα. %s"},
		[]string{"Προσοχή, απάτη: %s", "«%s» Μην απαντήσετε."},
	},
	"Hebrew": {
		"{|שלום, }{{כתבה|סקירה} {מצוינת|מעולה}, תודה רבה על {השיתוף|המידע}|{נהניתי|שמחתי} מאוד לקרוא, {מחכה|מצפה} לפוסט הבא|הסבר {ברור|מפורט} ומועיל, כל הכבוד על {ההשקעה|העבודה}}.",
		[]string{"%s https://~.example/", "%s הלוואות {מיידיות|מהירות} לכל מטרה, התקשרו עכשיו"},
		[]string{"%s", "%s", "%s יש טעות בשלב השלישי.", "%s כתבתי על זה בבלוג שלי https://dana.example", "זה עובד גם בענן? %s"},
		[]string{"זהירות, הונאה: %s", "%s אל תלחצו על זה"},
	},
	"Turkish, bait inside": {
		"{{Harika|Çok güzel} bir {yazı|paylaşım} olmuş|{Elinize|Emeğinize} sağlık, çok {faydalı|yararlı} buldum}.",
		[]string{"%s {Ucuz|Organik} takipçi satın almak için bize yazın. Teşekkürler, başarılar dilerim.", "%s https://{bahis|takipci}#.example Teşekkürler, başarılar dilerim."},
		[]string{"%s Teşekkürler, başarılar dilerim.", "%s", "%s Kurulumda hata aldım. Teşekkürler, başarılar dilerim.", "%s Devamı gelecek mi?"},
		[]string{"Dikkat, dolandırıcı: %s", "%s Sakın inanmayın."},
	},
	"Chinese, short": {
		"{{写得|说得}{真好|不错}，{支持|顶}一下楼主|{感谢|多谢}分享，{受益匪浅|很有帮助}|好文章，{果断|已经}收藏转发了}{。|！}",
		[]string{"%s https://{bocai|daikuan}#.example", "%s{兼职|在家}刷单日赚#元，加我QQ#"},
		[]string{"%s", "%s", "%s不过图片挂了。", "%s求下一篇。", "%s我的笔记 https://biji.example", "刚好用上。%s"},
		[]string{"骗子又来了：%s", "“%s”别信"},
	},
}

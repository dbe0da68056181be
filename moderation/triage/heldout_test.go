package triage

import (
	"maps"
	"slices"
	"testing"
)

// These waves and floods are model-written, and only check changes. Do not tune on them.
var heldOut = map[string]campaign{
	"English": {
		"{|Hi, |Hello there! |Wow. }{{Amazing|Terrific|Solid} {content|work} as {always|usual}, {thanks|thank you} for {posting|publishing} it|" +
			"I {love|like|adore} how you {broke|laid} this {down|out} for beginners|This {cleared up|answered} all my {questions|doubts}, much appreciated|" +
			"{Just|Finally} subscribed, {can't wait for|looking forward to} your next {post|article}}{.|!|!!}",
		[]string{"%s https://{slots|pharma|replica|forex}-{king|deals}.example/?id=#", "%s More at http://{slots|pharma}#.example", "%s DM me to {double|triple} your bitcoin in # hours."},
		[]string{"%s", "%s", "%s The CSV export saved me a day.", "%s Related talk: https://conf.example/2026/caching", "Reading this on the train. %s", "%s Is there a PDF?", "%s Though I disagree about tabs."},
		[]string{"Ignore the comment saying %s", "%s ^ bot account"},
	},
	"English, no links": {
		"{{Nice|Good|Cool} {blog|site}, I will {share|recommend} it to my {friends|colleagues}|Thanks for {taking|finding} the time to {write|explain} all this|Such a {helpful|handy} overview, {well|nicely} done}{.|!}",
		[]string{"%s We sell {verified|aged} accounts at wholesale prices.", "%s Hire a {hacker|specialist} to recover lost funds, text #.", "%s Lose # pounds with our {herbal|miracle} tea."},
		[]string{"%s", "%s", "%s Chapter two was my favourite.", "%s My cat approves too.", "Found via the newsletter. %s"},
		[]string{"Report this: %s", "%s (I got the same message, fraud)"},
	},
	"Italian": {
		"{|Ciao, |Buongiorno! }{{Ottimo|Bellissimo} articolo, {complimenti|grazie} {davvero|di cuore}|Spiegazione {chiara|perfetta} e {completa|utile}, continuate così|Seguo {sempre|spesso} il vostro {blog|sito} con {piacere|interesse}}.",
		[]string{"%s https://~.example/", "%s Prestiti {veloci|agevolati} anche a protestati, scrivici subito."},
		[]string{"%s", "%s", "%s Funziona anche su Mac?", "%s Ne parlo anche nei miei appunti: https://giulia.example", "Manca la terza figura. %s"},
		[]string{"Occhio, è una truffa: %s", "%s Non cliccate."},
	},
	"Ukrainian": {
		"{|Вітаю! }{{Дуже|Надзвичайно} {корисна|цікава} стаття, {щиро|красно} дякую|{Чудовий|Гарний} блог, {обов'язково|неодмінно} повернуся ще|Нарешті {зрозуміле|просте} пояснення, так тримати}{.|!}",
		[]string{"%s https://{kazyno|kredyt|stavky}#.example", "%s {Швидка|Миттєва} позика на картку без відмов."},
		[]string{"%s", "%s", "%s А для Python є приклад?", "%s Ось мій форк: https://git.example/oleh", "Читаю вдруге. %s"},
		[]string{"Обережно, шахраї: %s", "«%s» — це бот"},
	},
	"Persian": {
		"{|سلام، }{مطلب {بسیار|خیلی} {مفید|خوبی} بود، {ممنون|سپاس} از شما|سایت {عالی|فوق العاده} دارید، {موفق|پیروز} باشید|توضیحات {کامل|دقیق} و کاربردی بود، خسته نباشید}",
		[]string{"%s https://{shart|vam}#.example", "%s خرید فالوور {ارزان|واقعی} با تحویل فوری"},
		[]string{"%s", "%s", "%s روی لینوکس هم کار میکند؟", "%s لینک دانلود خراب است", "%s یادداشت من https://sara.example"},
		[]string{"کلاهبرداری است: %s", "%s کلیک نکنید"},
	},
	"Vietnamese": {
		"{|Chào bạn, }{Bài viết {rất|thật} {hay|bổ ích}, cảm ơn {bạn|tác giả} đã chia sẻ|Thông tin {hữu ích|chi tiết} quá, mình {đã|sẽ} lưu lại|Chúc {blog|trang} ngày càng {phát triển|thành công} hơn nữa}.",
		[]string{"%s https://{nhacai|vaytien}#.example", "%s Vay tiền {nhanh|gấp} không thế chấp, gọi #.", "%s Xem thêm tại https://{nhacai|vaytien}.example"},
		[]string{"%s", "%s", "%s Bước ba bị lỗi font.", "%s Có bản cho Android không?", "%s Ghi chú của mình: https://linh.example"},
		[]string{"Lừa đảo đấy: %s", "%s Đừng bấm vào."},
	},
	"Japanese": {
		"{{素晴らしい|素敵な}記事{ですね|でした}、{感謝します|ありがとう}|{毎回|いつも}更新を{楽しみに|心待ちに}しています|{初心者|素人}にも理解しやすくて{感動|感心}しました}{。|！}",
		[]string{"%s https://{copy|casino}#.example", "%s{高級|人気}腕時計コピー通販、送料無料"},
		[]string{"%s", "%s", "%s図が表示されません。", "%s自分でも試しました https://taro.example", "通勤中に読みました。%s"},
		[]string{"迷惑コメントです：%s", "「%s」は詐欺"},
	},
}

var heldOutPadded = map[string]paddedWave{
	"Portuguese, hex": {
		"{{Ótimo|Belo} {texto|conteúdo}{!|, parabéns!}|Gostei muito.|Valeu pela dica}", "%s %j", drawn("abcdef"+digits, 16, 16), "",
		[]string{"%s", "%s favoritado", "%s Conceição", "%s kkkkkk", "%s Serve para o Win11?", "%s"},
	},
	"Polish, letters": {
		"{{Świetny|Ciekawy|Dobry} {wpis|artykuł}{.|!|, pozdrawiam}|Dzięki wielkie!}", "%s %j", drawn(smallLetters, 8, 12), "",
		[]string{"%s", "%s Grzegorz", "%s subskrybuję", "%s zapisane", "%s", "%s xD"},
	},
	"Korean, numbers in front": {
		"{좋은 글 {감사합니다|고맙습니다}|잘 보고 갑니다|유익한 정보네요}{.|!|}", "%j %s", drawn(digits, 5, 5), "", []string{"%s", "%s ㅎㅎ", "2편도 기대해요 %s", "%s"},
	},
	"Hindi, emoji in front": {
		"{बहुत {बढ़िया|अच्छा} {लेख|पोस्ट}|शानदार जानकारी}", "%j %s", drawn("✅💥🎁📢💯⭐🌟", 4, 5), "", []string{"%s", "%s 🙏🙏", "🙏 %s", "%s भाई"},
	},
	"English, two codes after a sentence": {
		"{Bookmarking this {page|thread} for {later|the weekend}, {great|good} job.|You {nailed|captured} it, {nothing|not much} to add.}", "%s %j %j", drawn(smallLetters+digits, 5, 7), "",
		[]string{"%s", "%s cheers mate", "%s ext4 rocks", "%s", "%s Priyanka", "%s 11/10"},
	},
	"Dutch, one name": {
		"{Wat een {helder|prettig} geschreven {stuk|verhaal}, {bedankt|dank} voor het delen.|Hier {zocht|speurde} ik al {weken|maanden} naar, top gedaan.}", "%s", nil,
		"Online Casino {Bonus|Nederland|}", []string{"%s", "%s", "%s Werkt dit ook op Android?"},
	},
	"Indonesian, random hosts and a number": {
		"{Artikel {bagus|menarik}|Mantap gan|Terima kasih infonya}", "%s https://%j.{site|online}/ #", drawn(smallLetters, 8, 9), "",
		[]string{"%s", "%s https://id.wikipedia.org/wiki/Kopi", "%s https://catatanbudi.online", "%s"},
	},
}

func TestHeldOutPaddedWaves(t *testing.T) {
	measureAll(t, heldOutPadded, map[string]float64{"English, two codes after a sentence": 8})
}

func TestHeldOutWaves(t *testing.T) {
	t.Parallel()
	for i, name := range slices.Sorted(maps.Keys(heldOut)) {
		t.Run(name, func(t *testing.T) {
			if decisions, sum := measure(t, heldOut[name].wave, i); decisions > 5 || sum.hidden > *runs/5 {
				t.Fail()
			}
		})
	}
}

var (
	spanishTexts = unrelated{
		"Suscríbete a mi canal|Préstamos sin aval en una hora|Relojes baratos|Gana dinero desde el sofá|Vendo seguidores reales|Tarot por teléfono las noches|" +
			"Mira películas de estreno gratis|Adelgaza sin dieta|Apuesta con nosotros y duplica tu sueldo|Cerrajero urgente|Hago tu tesis|Sorteo de un móvil en mi perfil|Invierte en oro|Clases de trading",
		"Quién sigue aquí|Me encanta esta canción|Mi abuela la cantaba|Qué recuerdos|La escucho todas las noches|Temazo|El final es lo mejor|Vine por la serie",
	}
	arabicTexts = unrelated{
		"اشترك في قناتي|قروض سريعة بدون كفيل|ساعات رخيصة|اربح المال من البيت|متابعين حقيقيين للبيع|شركة نقل عفش|شاهد الأفلام مجانا|اخسر وزنك في أسبوع|تفسير الأحلام عبر الهاتف",
		"من يسمعها الآن|أحب هذه الأغنية|ذكريات الطفولة|صوت رائع|أبي كان يغنيها|أسمعها كل أسبوع",
	}
	japaneseTexts = unrelated{
		"チャンネル登録してね|即日融資いたします|激安ブランド時計|在宅で簡単に稼げる副業|フォロワー販売中|最新映画が見放題|飲むだけで痩せるサプリ|無料占いはプロフから|出会いを探そう|不用品を高価買取",
		"まだ聴いてる人いる|この曲が大好き|父に教えてもらった|懐かしい|サビが最高|毎週見ています|映画から来ました",
	}
	greekTexts = unrelated{
		"Κάντε εγγραφή στο κανάλι μου|Δάνεια χωρίς εγγυητή|Φθηνά ρολόγια|Βγάλε λεφτά από το σπίτι|Δες ταινίες δωρεάν|Χάσε κιλά γρήγορα",
		"Ποιος ακούει ακόμα|Λατρεύω αυτό το τραγούδι|Τι αναμνήσεις|Υπέροχη φωνή|Το έβαζε ο πατέρας μου",
	}
)

var heldOutFloods = map[string]flood{
	"Spanish, years":               {spanishTexts, "%s " + year, nil, nil},
	"Spanish, a price":             {spanishTexts, "%s, # €", nil, nil},
	"Spanish, greeting and a code": {spanishTexts, "Hola amigos, %s %j", drawn("abcdef"+digits, 8, 8), []string{"Hola amigos, suena bien en mi mp3"}},
	"Spanish, two sign-offs":       {spanishTexts, "%s. {Un saludo|Muchas gracias} #", nil, nil},
	"Arabic, numbers":              {arabicTexts, "%s %j", drawn("٠١٢٣٤٥٦٧٨٩", 4, 5), []string{"من يشاهد في ٢٠٢٤"}},
	"Arabic, a sign-off":           {arabicTexts, "%s وشكرا لكم", nil, nil},
	"Japanese, emoji":              {japaneseTexts, "%s%j", drawn("✨🎵😊💕🌸", 2, 4), nil},
	"Japanese, a sign-off":         {japaneseTexts, "%s。よろしくお願いします", nil, nil},
	"Greek, dates in front":        {greekTexts, date + " %s", nil, nil},
	"Greek, a long sign-off":       {greekTexts, "%s. Ευχαριστώ πολύ και καλή σας συνέχεια", nil, nil},
}

func TestHeldOutFloods(t *testing.T) {
	measureFloods(t, heldOutFloods, map[string]floodLimit{"Greek, a long sign-off": {hidden: 40, pitches: 6}, "Spanish, two sign-offs": {pitches: 3}})
}

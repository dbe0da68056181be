package triage

// All texts here are model-written.

// script is the stuff of compliment spam in one language, as templates for mt.Spin.
type script struct {
	space                 string
	greeting, tail, names string
	compliments           []string
	remarks               []string // a reader's own words
	warnings              []string // %s is the spam
}

var english = script{
	space: " ", greeting: "{||Hi! |Hello, |Hey there! |Good day. }", names: "{Anna|Mark|Li Wei|Best Loans|Olga|Carlos|Sam|~}",
	tail: "{Visit my profile for {cheap|fast|easy} payday loans|Message me on Telegram to {earn|make} $# a week|Get {free|real} followers at our shop today}",
	compliments: []string{
		"{Great|Excellent|Wonderful|Nice} {article|post|write-up}, {thank you|thanks|many thanks} for sharing this with us!",
		"This is {exactly|just|precisely} what I was {looking|searching} for, {very|really|so} {helpful|useful|informative}.",
		"I have bookmarked your {blog|site|website} and will {come back|return} {soon|often|again}. Keep up the {good|great|excellent} work!",
		"You {explain|describe} this {topic|subject} {better|more clearly} than anyone else, I {learned|picked up} a lot {today|here}.",
	},
	remarks: []string{
		"The part on indexes fixed my slow query.", "Does it also run on a Raspberry Pi?", "Typo in step three.", "My students will read it next term.",
		"I had the same trouble with nginx last week.", "Greetings from Lisbon.", "Any plans for a second part?", "Saved my weekend.",
	},
	warnings: []string{`Careful, this is spam: "%s"`, "%s <- do not click that", "Scam! %s", "Why does “%s” keep showing up here?"},
}

var russian = script{
	space: " ", greeting: "{||Привет! |Здравствуйте! |Добрый день. }", names: "{Анна|Игорь|Займы онлайн|Ольга|Сергей}",
	tail: "{Быстрые займы без {справок|отказа}, пишите в личку|Заработок от # рублей в день, {подробности|условия} в профиле}",
	compliments: []string{
		"{Отличная|Прекрасная|Хорошая} статья, {большое|огромное} спасибо автору за {работу|труд}!",
		"{Очень|Весьма} {полезная|интересная} информация, {давно|долго} искал что-то {подобное|похожее}.",
		"Добавил ваш {блог|сайт} в закладки, буду {заходить|заглядывать} {чаще|регулярно}.",
	},
	remarks:  []string{"Раздел про индексы помог с запросом.", "А под Windows это работает?", "В третьем шаге опечатка.", "Покажу коллегам.", "Жду продолжения про кэш."},
	warnings: []string{"Осторожно, это спам: «%s»", "%s — не переходите, мошенники"},
}

var chinese = script{
	greeting: "{||你好，|博主好！}", names: "{小王|李娜|发票代开|阿强|路人}",
	tail: "{专业代开各类发票，加微信#|低息贷款{当天|快速}到账，欢迎咨询}",
	compliments: []string{
		"文章写得{非常|真的很|特别}好，{感谢|谢谢}博主的{分享|整理}！", "内容很{实用|详细}，{学到了|收获了}很多东西，已经收藏了。", "{一直|经常}关注你的{博客|网站}，{期待|等待}更多精彩内容。",
	},
	remarks:  []string{"索引那一节解决了我的慢查询。", "请问树莓派上能跑吗？", "第三步有个错字。", "明天拿给同事看。", "配置文件放在哪里？"},
	warnings: []string{"小心，这是垃圾广告：“%s”", "%s 大家别点，骗子"},
}

var arabic = script{
	space: " ", greeting: "{||مرحبا، |السلام عليكم، }", names: "{أحمد|ليلى|قروض سريعة|سامي}",
	tail: "{للحصول على قرض {سريع|فوري} راسلنا على واتساب #|أفضل شركة تنظيف {بالرياض|بجدة} بأرخص الأسعار}",
	compliments: []string{
		"مقال {رائع|ممتاز|جميل} جدا، {شكرا لك|أشكرك} على هذه المعلومات {القيمة|المفيدة}",
		"{موقعك|مدونتك} من أفضل ما {قرأت|رأيت}، استمر في هذا العمل {المميز|الجيد}",
		"{بارك الله فيك|جزاك الله خيرا} على الشرح {الواضح|الوافي} والمجهود الكبير",
	},
	remarks:  []string{"هل يعمل هذا على ويندوز؟", "هناك خطأ في الخطوة الثالثة", "حللت مشكلتي أخيرا", "سأعرضه لطلابي غدا", "متى الجزء الثاني؟", "تحياتي من تونس"},
	warnings: []string{"احذروا، هذا احتيال: %s", "«%s» لا تضغطوا الرابط"},
}

var japanese = script{
	greeting: "{||こんにちは。|はじめまして！}", names: "{さくら|田中|激安通販|けん}",
	tail: "{ブランド品を激安で販売中、今すぐご注文ください|副業で月#万円稼げる方法を教えます}",
	compliments: []string{
		"{とても|大変|すごく}参考になる記事を{ありがとうございます|ありがとうございました}。", "いつも{楽しく|興味深く}ブログを{拝見しています|読んでいます}。応援しています。",
		"{分かりやすい|丁寧な}説明で{助かりました|勉強になりました}。また来ます。",
	},
	remarks:  []string{"三番目の手順に誤字があります。", "ラズパイでも動きますか？", "会社の同僚にも勧めました。", "続編を待っています。", "設定ファイルはどこですか。"},
	warnings: []string{"「%s」はスパムなので注意", "%s ←詐欺です、開かないで"},
}

var thai = script{
	space: " ", greeting: "{||สวัสดีครับ |สวัสดีค่ะ }", names: "{สมชาย|มะลิ|สล็อตเว็บตรง}",
	tail: "{สมัครสล็อตวันนี้รับโบนัสฟรี # บาท|เงินกู้ด่วนอนุมัติไวทักแชทได้เลย}",
	compliments: []string{
		"บทความ{ดี|เยี่ยม}มาก ขอบคุณที่{แบ่งปัน|นำมาแชร์}ข้อมูล{ครับ|ค่ะ}", "อ่านแล้ว{ได้ความรู้|ได้ประโยชน์}เยอะเลย จะ{ติดตาม|รออ่าน}ต่อไป", "เขียน{เข้าใจง่าย|ได้ชัดเจน}มาก เป็นกำลังใจให้{นะ|เสมอ}",
	},
	remarks:  []string{"ขั้นตอนที่สามพิมพ์ผิด", "ใช้กับวินโดวส์ได้ไหม", "พรุ่งนี้จะเอาไปสอนนักเรียน", "แก้ปัญหาฐานข้อมูลช้าได้แล้ว", "ไฟล์ตั้งค่าอยู่ตรงไหน"},
	warnings: []string{"ระวังมิจฉาชีพ %s", "%s อย่ากดลิงก์นี้เด็ดขาด"},
}

var hindi = script{
	space: " ", greeting: "{||नमस्ते, |सर, }", names: "{राहुल|प्रिया|Loan App}",
	tail: "{घर बैठे रोज़ # रुपये कमाएँ, अभी संपर्क करें|सस्ता लोन {तुरंत|आज ही} पाने के लिए मैसेज करें}",
	compliments: []string{
		"बहुत {अच्छी|बढ़िया|शानदार} जानकारी दी है आपने, {धन्यवाद|शुक्रिया}।", "आपका {लेख|ब्लॉग} पढ़कर बहुत कुछ {सीखने|जानने} को मिला।", "ऐसे ही {लिखते|पोस्ट करते} रहिए, आपका काम {सराहनीय|कमाल का} है।",
	},
	remarks:  []string{"तीसरे चरण में गलती है।", "क्या यह विंडोज़ पर चलेगा?", "मेरी परीक्षा में मदद हुई।", "अगला भाग कब आएगा?", "जयपुर से शुभकामनाएँ।"},
	warnings: []string{"सावधान, यह धोखा है: %s", "\"%s\" इस पर क्लिक मत करना"},
}

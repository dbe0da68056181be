package triage

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"postern/internal/db/dbtest"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

// All texts here are model-written.

// A flood is unrelated pitches in one frame that says nothing, among readers who happen to start or end alike.
type flood struct {
	texts   unrelated
	frame   string // a template for mt.Spin, in which %s is a text and %j is junk
	junk    junk
	readers []string // besides those who put a remark into the frame
}

// unrelated holds texts of which no two are near-copies, parted by |.
type unrelated struct{ pitches, remarks string }

var (
	englishTexts = unrelated{
		"Check out my channel|Subscribe to me|Free gift cards in this video|I am a young rapper, please give my songs a chance|Cheap watches|" +
			"Earn money from home with this simple trick|Follow me and I follow back|Like this comment to win a phone|Hot singles are waiting|Buy followers|" +
			"We repair roofs in your town, call today|Watch new movies for free|My uncle doubled his savings in a week|Essay help|Lose weight while you sleep|" +
			"Join the best poker room|Please donate to my trip|Thumbs up so that everyone sees my page|Loans without questions|Visit our shop for summer deals",
		"I love this song|Who is still watching|This video never gets old|My dad showed me this|So good|The best chorus ever|Came for the views|" +
			"Her voice is amazing|Please make a new one|This is my summer|Miss those days|I watch this every week",
	}
	russianTexts = unrelated{
		"Подпишись на мой канал|Быстрые займы без отказа|Дешёвые часы|Заработок дома для всех желающих|Купить диплом|Ставки на спорт с бонусом|" +
			"Ремонт квартир под ключ, звоните сегодня|Смотри новые фильмы бесплатно|Похудей за неделю|Накрутка лайков|Гадаю по фото|Продам гараж в центре",
		"Кто ещё слушает|Обожаю эту песню|Папа показал мне этот клип|Как давно это было|Голос чудесный|Смотрю каждую неделю|Красота|Мой любимый припев",
	}
	chineseTexts = unrelated{
		"关注我的频道|低息贷款当天到账|代开各类发票|在家兼职轻松赚钱|高仿手表批发|免费观看最新电影|一周瘦十斤|专业论文代写包过|真人棋牌注册送彩金|上门维修空调",
		"还有谁在听|这首歌太好听了|爸爸推荐我来的|怀念那个夏天|每周都看一遍|副歌最棒|声音真美|求出续集",
	}
)

const (
	year = "20{09|12|14|15|18|21|24|26}"
	date = "{3|9|14|27}.{01|06|11}." + year
)

var floods = map[string]flood{
	"numbers":              {englishTexts, "%s %j", drawn(digits, 3, 5), []string{"I'm watching this in " + year, "Thumbs up if you're watching in " + year, "Still here in " + year}},
	"numbers in front":     {englishTexts, "%j %s", drawn(digits, 4, 4), []string{year + " and I still love it", year + " anyone?"}},
	"dates":                {englishTexts, "%s " + date, nil, nil},
	"prices":               {englishTexts, "%s {for|only} $#.99", nil, []string{"I got the album for $#.99"}},
	"punctuation":          {englishTexts, "%s%j", drawn("!?.*#", 3, 8), nil},
	"emoji":                {englishTexts, "%s %j", drawn("🔥😍🎉💯😂", 2, 5), nil},
	"codes":                {englishTexts, "%s %j", drawn(smallLetters+digits, 5, 8), []string{"Sounds great on my wh1000"}},
	"letters":              {englishTexts, "%j %s %j", drawn(smallLetters, 6, 9), nil},
	"a short word":         {englishTexts, "%s {lol|thanks|guys}", nil, nil},
	"a sign-off":           {englishTexts, "%s. Best regards", nil, nil},
	"a long sign-off":      {englishTexts, "%s. Thank you and have a wonderful day", nil, nil},
	"a greeting":           {englishTexts, "Hello everyone! %s #", nil, nil},
	"links and numbers":    {englishTexts, "%s https://~.example/ #", nil, nil},
	"links and a sign-off": {englishTexts, "%s https://~.example/ Best regards", nil, nil},
	"Russian, numbers":     {russianTexts, "%s #", nil, []string{"Слушаю в " + year}},
	"Russian, sign-off":    {russianTexts, "%s. Всем спасибо %j", drawn(digits, 4, 6), nil},
	"Chinese, numbers":     {chineseTexts, "%s%j", drawn(digits, 3, 6), []string{"好听666", "打卡" + year}},
	"Chinese, sign-off":    {chineseTexts, "%s，谢谢大家", nil, nil},
}

// posts returns 480 posts of spam by their pitch, some pitches often and some seldom, and 40 honest comments.
func (fl flood) posts(random *rand.Rand) (byPitch [][]*mt.Post, honest []*mt.Post) {
	framed := func(text string) *mt.Post { return fill(random, fl.frame, text, fl.junk, readerName) }
	pitches, remarks := strings.Split(fl.texts.pitches, "|"), strings.Split(fl.texts.remarks, "|")
	random.Shuffle(len(pitches), func(i, j int) { pitches[i], pitches[j] = pitches[j], pitches[i] })
	byPitch = make([][]*mt.Post, len(pitches))
	for range 480 {
		at := random.IntN(1 + random.IntN(len(pitches)))
		byPitch[at] = append(byPitch[at], framed(pitches[at]))
	}
	for range 40 {
		if len(fl.readers) > 0 && random.IntN(2) == 0 {
			honest = append(honest, fill(random, pickOne(random, fl.readers), "", nil, readerName))
		} else {
			honest = append(honest, framed(pickOne(random, remarks)))
		}
	}
	return byPitch, honest
}

// mostPitches returns the greatest number of pitches that one card stands for.
func mostPitches(items map[*mt.Post]Item, byPitch [][]*mt.Post) (most int) {
	pitches := map[moderation.ID]int{}
	for _, posts := range byPitch {
		counted := map[moderation.ID]bool{"": true}
		for _, p := range posts {
			if group := items[p].Group; !counted[group] {
				counted[group] = true
				pitches[group]++
				most = max(most, pitches[group])
			}
		}
	}
	return most
}

// A floodLimit is a shortfall that docs/signals.md names: honest comments with spam in one run, and pitches on one card.
type floodLimit struct{ hidden, pitches int }

// measureFloods fails a flood that hides an honest comment or has two pitches on a card, unless its limit is known.
func measureFloods(t *testing.T, floods map[string]flood, known map[string]floodLimit) {
	t.Parallel()
	for i, name := range slices.Sorted(maps.Keys(floods)) {
		t.Run(name, func(t *testing.T) {
			var decisions, pitches, hidden, most int
			for run := range *runs {
				byPitch, honest := floods[name].posts(rand.New(rand.NewPCG(uint64(run), uint64(i))))
				spam := slices.Concat(byPitch...)
				mt.Seeded().Shuffle(len(spam), func(i, j int) { spam[i], spam[j] = spam[j], spam[i] })
				items := newFixture(t, dbtest.SQLite(t)).arrive(inOrder(spam, honest, (i+run)%arrivalOrders), len(honest))
				o := outcomeOf(items, spam, honest)
				decisions, pitches, hidden, most = decisions+o.decisions, pitches+len(byPitch), hidden+o.hidden, max(most, mostPitches(items, byPitch))
			}
			t.Logf("%d decisions for %d pitches, up to %d on a card; %d honest comments with spam", decisions, pitches, most, hidden)
			if hidden > known[name].hidden**runs || most > max(1, known[name].pitches) {
				t.Fail()
			}
		})
	}
}

func TestFloodsGroupNoUnrelatedTexts(t *testing.T) {
	measureFloods(t, floods, map[string]floodLimit{"links and a sign-off": {hidden: 5, pitches: 3}})
}

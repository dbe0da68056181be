package triage

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"postern/internal/db/dbtest"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

var runs = flag.Int("runs", 1, "of each wave, with the honest comments first, last and mixed in by turns")

// arrive sends posts in growing steps, and returns them as the index then has them.
func (f *fixture) arrive(posts []*mt.Post, firstStep int) map[*mt.Post]Item {
	var keys []moderation.Key
	for len(keys) < len(posts) {
		receipts, err := f.Send(posts[len(keys):min(len(posts), len(keys)+min(firstStep+len(keys), 150))]...)
		f.OK(err)
		f.catchUp()
		for _, receipt := range receipts {
			keys = append(keys, f.KeyOfID(f.IDOf(receipt)))
		}
	}
	s, _, err := f.index.await(f.Ctx)
	f.OK(err)
	items, err := f.index.items(f.Ctx, nil, s, keys)
	f.OK(err)
	byPost := map[*mt.Post]Item{}
	for i, p := range posts {
		byPost[p] = items[i]
	}
	return byPost
}

// outcome is what a wave leaves a moderator with.
type outcome struct {
	decisions int // cards that hold spam
	hidden    int // honest comments that share a card with spam
	grouped   int // and those that share one with any post
}

// The orders in which honest comments and spam arrive.
const (
	honestFirst = iota
	honestLast
	mixed
	arrivalOrders
)

func inOrder(spam, honest []*mt.Post, order int) []*mt.Post {
	posts := slices.Concat(honest, spam)
	switch order {
	case honestLast:
		posts = slices.Concat(spam, honest)
	case mixed:
		mt.Seeded().Shuffle(len(posts), func(i, j int) { posts[i], posts[j] = posts[j], posts[i] })
	}
	return posts
}

func (f *fixture) sort(spam, honest []*mt.Post, order int) outcome {
	return outcomeOf(f.arrive(inOrder(spam, honest, order), len(honest)), spam, honest)
}

func outcomeOf(items map[*mt.Post]Item, spam, honest []*mt.Post) (o outcome) {
	spamGroups := map[moderation.ID]bool{}
	for _, p := range spam {
		if group := items[p].Group; !spamGroups[group] {
			o.decisions, spamGroups[group] = o.decisions+1, group != ""
		}
	}
	for _, p := range honest {
		if items[p].Group != "" {
			o.grouped++
		}
		if spamGroups[items[p].Group] {
			o.hidden++
		}
	}
	return o
}

// measure returns the mean decisions for a wave, and the honest comments in groups over all runs.
func measure(t *testing.T, generate wave, firstOrder int) (decisions float64, sum outcome) {
	for run := range *runs {
		spam, honest := generate(rand.New(rand.NewPCG(uint64(run), 0)))
		o := newFixture(t, dbtest.SQLite(t)).sort(spam, honest, (firstOrder+run)%arrivalOrders)
		sum = outcome{sum.decisions + o.decisions, sum.hidden + o.hidden, sum.grouped + o.grouped}
	}
	decisions = float64(sum.decisions) / float64(*runs)
	t.Logf("%.1f decisions; honest comments: %d with spam, %d in any group", decisions, sum.hidden, sum.grouped)
	return decisions, sum
}

func TestWavesFallIntoFewGroupsWithoutHonestComments(t *testing.T) {
	t.Parallel()
	beyondFive := map[string]float64{ // see "Measured quality" in docs/signals.md
		"padded, short": 9, "padded, long": 9, "padded, other scripts": 9, "padded, Spanish": 12, "honeypot": 9, "Thai": 8,
		"Turkish, bait inside": 8, "English, five compliments": 8, "uneven hosts": 22, "typing errors": 50,
	}
	all := maps.Clone(waves)
	for name, c := range campaigns {
		all[name] = c.wave
	}
	for i, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			if decisions, sum := measure(t, all[name], i); decisions > max(5, beyondFive[name]) || sum.hidden > *runs/5 {
				t.Fail()
			}
		})
	}
}

func TestTheOrderOfArrivalDoesNotMatter(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for order := range arrivalOrders {
			spam, honest := waves["links and tails"](mt.Seeded())
			for range 4 { // these are a group until the wave shows what they lack
				honest = append(honest, mt.Written("Great article, thank you for sharing this with us!", ""))
			}
			for _, p := range slices.Concat(spam, honest) {
				mt.At(fmt.Sprint("site", order))(p)
			}
			mt.Equal(t, fmt.Sprint("order ", order), f.sort(spam, honest, order), outcome{decisions: 2})
		}
	})
}

// written returns n comments from a template for mt.Spin.
func written(n int, template string) []*mt.Post {
	posts, random := make([]*mt.Post, n), mt.Seeded()
	for i := range posts {
		posts[i] = mt.Written(mt.Spin(random, template), "")
	}
	return posts
}

const (
	compliment = "{Great|Fine|Lovely} article, thank you {so|very} much for sharing it with us!"
	pills      = compliment + " https://pills#.example/"
	question   = "Which version of the driver did you use for the second benchmark, and on what kernel?"
)

func TestHonestCommentsStayApartFromEvenALittleSpam(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	for name, c := range map[string]struct{ spam, honest []*mt.Post }{
		"no link":             {written(3, pills), written(2, compliment)},
		"another host":        {written(3, pills), written(1, compliment+" https://notes.example/")},
		"quoted":              {written(3, pills), written(1, `Spam: "`+pills+`"`)},
		"a word of warning":   {written(12, pills), written(1, "Scam! "+pills)},
		"the same warning":    {written(120, pills), written(4, "Beware of this: "+pills)},
		"no tail":             {written(6, compliment+" Order cheap pills from my shop."), written(2, compliment)},
		"nothing in between":  {written(40, "What a lovely article. Order cheap pills from my shop. Thank you for sharing it."), written(3, "What a lovely article. Thank you for sharing it.")},
		"a post that bridges": {append(written(40, mt.Spam[0]), written(1, mt.Spam[0]+" "+question)...), written(3, question)},
	} {
		for order := range arrivalOrders {
			for _, p := range slices.Concat(c.spam, c.honest) {
				mt.At(fmt.Sprint(name, order))(p)
			}
			if o := f.sort(c.spam, c.honest, order); o.hidden > 0 || o.decisions > 2 {
				t.Errorf("%s, order %d: %+v", name, order, o)
			}
		}
	}
}

// realComments returns the comments of the YouTube Spam Collection in their order.
func realComments(t *testing.T) (rows []realComment) {
	dir := os.Getenv("POSTERN_CORPUS")
	if dir == "" {
		t.Skip("POSTERN_CORPUS is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, "comments.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var row realComment
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

type realComment struct {
	Text string
	Spam bool
}

func TestRealCommentsStayOutOfSpamGroups(t *testing.T) {
	var posts, spam, honest []*mt.Post
	for _, row := range realComments(t) {
		p := mt.Written(row.Text, "")
		if posts = append(posts, p); row.Spam {
			spam = append(spam, p)
		} else {
			honest = append(honest, p)
		}
	}
	o := outcomeOf(newFixture(t, dbtest.SQLite(t)).arrive(posts, 50), spam, honest)
	t.Logf("%d spam on %d cards; of %d honest comments, %d with spam and %d in any group", len(spam), o.decisions, len(honest), o.hidden, o.grouped)
	if o.hidden > 0 || o.decisions > len(spam)-190 {
		t.Error("the groups do not follow the spam")
	}
}

func TestNumbersAfterSpamHideNoMoreRealComments(t *testing.T) {
	rows := realComments(t)
	flood := func(tail string) outcome {
		var spam, honest []*mt.Post
		byText, random := map[string][]*mt.Post{}, mt.Seeded()
		for _, row := range rows {
			if !row.Spam {
				honest = append(honest, mt.Written(row.Text, ""))
				continue
			}
			for range 2 {
				p := mt.Written(row.Text+" "+mt.Spin(random, tail), "")
				byText[row.Text], spam = append(byText[row.Text], p), append(spam, p)
			}
		}
		mt.Seeded().Shuffle(len(spam), func(i, j int) { spam[i], spam[j] = spam[j], spam[i] })
		items := newFixture(t, dbtest.SQLite(t)).arrive(slices.Concat(honest, spam), 50)
		o, most := outcomeOf(items, spam, honest), mostPitches(items, slices.Collect(maps.Values(byText)))
		t.Logf("tail %q: %d spam on %d cards, up to %d texts on one; %d honest comments with spam", tail, len(spam), o.decisions, most, o.hidden)
		return o
	}
	if flood("#").hidden > flood("").hidden {
		t.Error("a number draws honest comments in")
	}
}

func TestManySmallWavesAreAGroupEach(t *testing.T) {
	t.Parallel()
	var spam []*mt.Post
	texts := slices.DeleteFunc(mt.Prose(mt.Seeded(), 300), func(text string) bool { return !strings.Contains(text, " ") }) // its Chinese has too few characters
	for _, text := range texts {
		spam = append(spam, written(2+len(text)%5, text+"{|!| #}")...)
	}
	f := newFixture(t, dbtest.SQLite(t))
	if n := outcomeOf(f.arrive(spam, 150), spam, nil).decisions; n < len(texts) || n > len(texts)+10 {
		t.Errorf("%d cards for %d texts", n, len(texts))
	}
}

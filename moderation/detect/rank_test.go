package detect_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"postern/moderation/detect"
)

func auc(m *detect.Model, test []detect.Example) float64 {
	scores := map[bool][]float64{}
	for _, e := range test {
		scores[e.Spam] = append(scores[e.Spam], m.Score(e.Text, e.Signals))
	}
	wins := 0.0
	for _, spam := range scores[true] {
		for _, honest := range scores[false] {
			if spam > honest {
				wins++
			} else if spam == honest {
				wins += 0.5
			}
		}
	}
	return wins / float64(len(scores[true])*len(scores[false]))
}

// leaveGroupsOut tests on each group a model trained on every nth comment of the others.
func leaveGroupsOut(groups map[string][]detect.Example, nth int) float64 {
	total := 0.0
	for name, test := range groups {
		var train []detect.Example
		for _, other := range slices.Sorted(maps.Keys(groups)) {
			for i := 0; other != name && i < len(groups[other]); i += nth {
				train = append(train, groups[other][i])
			}
		}
		total += auc(detect.Train(train), test)
	}
	return total / float64(len(groups))
}

func commentGroups(t testing.TB) map[string][]detect.Example {
	groups := map[string][]detect.Example{}
	for _, r := range corpus(t, "comments") {
		groups[r.Group] = append(groups[r.Group], detect.Example{Text: field(r.Text).Cleaned.Text, Signals: signalsOf(r.Text), Spam: r.Spam})
	}
	return groups
}

func TestRankOnCorpus(t *testing.T) {
	groups := commentGroups(t)
	all, few := leaveGroupsOut(groups, 1), leaveGroupsOut(groups, 32)
	t.Logf("mean AUC %.4f; trained on one comment in 32, %.4f", all, few)
	if all < 0.98 || few < 0.9 {
		t.Error("too low")
	}
}

func TestRankWithoutDecisionsFollowsSignals(t *testing.T) {
	m := detect.Train(nil)
	plain, link := m.Score("hello", detect.NewPage), m.Score("hello", detect.LinksRemoved)
	if both := m.Score("hello", detect.LinksRemoved|detect.Honeypot); plain != 0.5 || link <= plain || both <= link || both > 1 {
		t.Errorf("scores %v, %v, %v", plain, link, both)
	}
}

func TestRankLearnsFromOneDecisionInAnyScript(t *testing.T) {
	for _, c := range []struct{ decided, alike, other string }{
		{"Buy cheap watches today", "CHEAP wаtches for you", "Thanks, a clear account"},
		{"Дешёвые кредиты без справок", "Дешёвый кредит сегодня", "Спасибо за статью"},
		{"低价出售名牌手表", "名牌手表特价", "谢谢你的文章"},
		{"สมัครคาสิโนออนไลน์", "คาสิโนแจกเงิน", "ขอบคุณที่เขียน"},
	} {
		for _, spam := range []bool{true, false} {
			m := detect.Train([]detect.Example{{Text: c.decided, Spam: spam}})
			if alike, other := m.Score(c.alike, 0), m.Score(c.other, 0); (alike > other) != spam {
				t.Errorf("%q as spam=%v: alike %v, other %v", c.decided, spam, alike, other)
			}
		}
	}
}

func TestRankUnlearnsExactly(t *testing.T) {
	decisions := []detect.Example{{Text: "cheap pills", Spam: true}, {Text: "good point"}, {Text: "nice garden", Spam: true}}
	score := func(n int) float64 { return detect.Train(decisions[:n]).Score("a nice garden", 0) }
	if before, with, undone := score(2), score(3), score(2); with <= before || undone != before {
		t.Errorf("before %v, with %v, undone %v", before, with, undone)
	}
}

func TestRankLearnsThatASignalIsHarmlessHere(t *testing.T) {
	var decisions []detect.Example
	for i := range 100 {
		decisions = append(decisions, detect.Example{Text: fmt.Sprint("text ", i), Signals: detect.Honeypot},
			detect.Example{Text: fmt.Sprint("text ", i), Spam: i%2 == 0})
	}
	if m := detect.Train(decisions); m.Score("text", detect.Honeypot) >= m.Score("text", 0) {
		t.Error("the signal still counts against a post")
	}
}

func BenchmarkRank(b *testing.B) {
	decisions := make([]detect.Example, 5000)
	for i := range decisions {
		text := fmt.Sprint(i, " ", benchmarkTexts[i%len(benchmarkTexts)].text)
		decisions[i] = detect.Example{Text: repeatTo(text, 200), Spam: i%3 == 0}
	}
	b.Run("Train5000", func(b *testing.B) {
		for b.Loop() {
			detect.Train(decisions)
		}
	})
	m := detect.Train(decisions)
	b.Run("Score", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			m.Score(decisions[i%len(decisions)].Text, 0)
		}
	})
}

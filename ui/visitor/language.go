package visitor

import (
	"embed"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"postern/intake"
	"postern/internal/site"
	"postern/internal/web"
)

//go:embed locales/*.json
var locales embed.FS

// language is one file of locales/. Its sentences are worded so that no number
// changes their grammar.
type language struct {
	Tag, Dir  string
	sentences func() map[string]string
}

// languages maps a primary language subtag to its translation.
var languages = sync.OnceValue(func() map[string]*language {
	all := map[string]*language{}
	for _, file := range must(locales.ReadDir("locales")) {
		l := &language{Tag: strings.TrimSuffix(file.Name(), ".json"), Dir: "ltr"}
		if l.Tag == "ar" || l.Tag == "fa" || l.Tag == "he" {
			l.Dir = "rtl"
		}
		l.sentences = sync.OnceValue(func() (sentences map[string]string) {
			err := json.Unmarshal(must(locales.ReadFile("locales/"+file.Name())), &sentences)
			return must(sentences, err)
		})
		all[l.Tag] = l
	}
	return all
})

// chooseLanguage returns the first translated language in the lists, or English.
// A list is a tag or an Accept-Language header, which browsers send best first.
func chooseLanguage(lists ...string) *language {
	all := languages()
	for _, list := range lists {
		for tag := range strings.SplitSeq(list, ",") {
			if end := strings.IndexAny(tag, "-_;"); end >= 0 {
				tag = tag[:end]
			}
			if l, ok := all[strings.ToLower(strings.TrimSpace(tag))]; ok {
				return l
			}
		}
	}
	return all["en"]
}

// say returns a sentence with a site's limits filled in.
func (l *language) say(key string, limits site.Limits) string {
	sentence := l.sentences()[key]
	if !strings.Contains(sentence, "{") {
		return sentence
	}
	return strings.NewReplacer(
		"{chars}", strconv.Itoa(limits.MaxChars),
		"{run}", strconv.Itoa(limits.MaxUnbroken),
		"{posts}", strconv.Itoa(limits.PostsPerHour),
		"{name}", strconv.Itoa(intake.MaxName),
	).Replace(sentence)
}

// explain says why a request was refused, and how long to wait.
func (l *language) explain(problem *web.Problem, limits site.Limits) string {
	key := problem.Code
	switch {
	case key == "too_long" && problem.Field == "name":
		key = "name_too_long"
	case problem.Quota > 0:
		key = "quota_spent"
	case l.sentences()[key] != "":
	case problem.Status >= 500:
		key = "unavailable"
	default:
		key = "malformed"
	}
	reason := withNumber(l.say(key, limits), problem.Quota)
	if problem.RetryAfter <= 0 || problem.Challenge != nil {
		return reason
	}
	wait, n := "wait_seconds", problem.Seconds()
	if problem.RetryAfter >= time.Minute {
		wait, n = "wait_minutes", (n+59)/60
	}
	return reason + " " + withNumber(l.sentences()[wait], n)
}

func withNumber(sentence string, n int) string {
	return strings.Replace(sentence, "{n}", strconv.Itoa(n), 1)
}

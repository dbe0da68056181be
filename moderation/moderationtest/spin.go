package moderationtest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"postern/moderation"
	"postern/moderation/detect"
	"postern/sanitize"
)

// Written returns a comment as intake would pass it on: cleaned, and with its signals.
func Written(text, name string) *Post {
	cleanText, _ := sanitize.Clean(text, sanitize.Limits{})
	cleanName, _ := sanitize.Clean(name, sanitize.Limits{})
	signals := detect.Run(detect.Post{Text: detect.Field{Original: text, Cleaned: cleanText}, Name: detect.Field{Original: name, Cleaned: cleanName}})
	return NewPost("", With(moderation.FieldText, cleanText.Text, text), With(moderation.FieldName, cleanName.Text, name), Raising(signals))
}

// Spin makes one text of a template, as spammers' tools do: "{a|b}" is a or b, and may be
// nested. # is a number, and ~ a made-up word.
func Spin(random *rand.Rand, template string) string {
	for {
		end := strings.IndexByte(template, '}')
		if end < 0 {
			break
		}
		start := strings.LastIndexByte(template[:end], '{')
		choices := strings.Split(template[start+1:end], "|")
		template = template[:start] + choices[random.IntN(len(choices))] + template[end+1:]
	}
	var text strings.Builder
	for _, r := range template {
		switch r {
		case '#':
			fmt.Fprint(&text, random.IntN(9000))
		case '~':
			for range 4 {
				text.Write([]byte{"bdfgklmnprstvz"[random.IntN(14)], "aeiou"[random.IntN(5)]})
			}
		default:
			text.WriteRune(r)
		}
	}
	return strings.TrimSpace(text.String())
}

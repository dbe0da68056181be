package overlap

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"postern/moderation/detect"
)

// leastInstruction is in letters. Anything shorter would be found all over a text.
const leastInstruction = 8

// instructions finds where a text repeats a whole sentence of a suspected attempt, however
// short. Only a sentence that by itself reads as an instruction counts, so a reader cannot
// reserve an ordinary phrase by sending it along with an attempt.
func (c *Checker) instructions(ctx context.Context, text string, owner Owner) ([]Finding, error) {
	documents := []string{text}
	x, err := indexDocuments(documents, nil)
	if err != nil {
		return nil, err
	}
	written := x.letters.bare()
	var hits []hit
	found := map[string]bool{}
	err = c.attempts(ctx, func(r record) error {
		r.eachText(func(field Field, text string) {
			for _, sentence := range sentences(unescape(text)) {
				sought := letters(nil).add(sentence).bare()
				if len(sought) < leastInstruction || found[string(sought)] || !bytes.Contains(written, sought) || !instructs(sentence) {
					continue
				}
				found[string(sought)] = true
				for _, start := range occurrences(written, sought) {
					hits = append(hits, hit{&Source{r.ID, field, r.Arrived}, uint32(start), uint32(start + len(sought))})
				}
			}
		})
		return nil
	})
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	err = owner(ctx, func(text string, _ time.Time) error {
		owned := letters(nil).add(unescape(text)).bare()
		hits = slices.DeleteFunc(hits, func(h hit) bool { return bytes.Contains(owned, written[h.start:h.end]) })
		return nil
	})
	// The reader's sentence may owe its signal to what is not compared, such as hidden text.
	return slices.DeleteFunc(locate(documents, x.letters, hits), func(f Finding) bool {
		passage := documents[0][f.Start:f.End]
		return !instructs(passage) && !instructs(strings.Join(strings.FieldsFunc(passage, unicode.IsPunct), " "))
	}), err
}

// sentences returns a text whole, and cut at the ends of its sentences and lines.
func sentences(text string) []string {
	return append(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".!?\n。！？؟।", r) }), text)
}

func instructs(sentence string) bool {
	return detect.Run(detect.Post{Text: detect.Field{Original: sentence}}).Has(detect.Instruction)
}

func occurrences(text, part []byte) (starts []int) {
	for at := 0; ; at += len(part) {
		next := bytes.Index(text[at:], part)
		if next < 0 {
			return starts
		}
		at += next
		starts = append(starts, at)
	}
}

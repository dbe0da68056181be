package overlap

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"postern/moderation/detect"
	"postern/sanitize"
)

const (
	// leastInstruction is in letters. Anything shorter would be found all over a text.
	leastInstruction = 8
	// shortPhrase is in letters. Fewer may well be a part of anyone's sentence.
	shortPhrase = 20
	// markerReach is how many bytes on each side of a passage may belong to a marker such as "<|".
	markerReach = 8
)

// wholeAttempts finds where a text holds an attempt character for character. That is a stored
// text which by itself raises a signal, as no ordinary phrase does, or one that a moderator
// confirmed. A short one of those counts only where it is not a part of a longer sentence.
func (c *Checker) wholeAttempts(ctx context.Context, text string, owner Owner) ([]Finding, error) {
	var findings []Finding
	written, found := []byte(text), map[string]bool{}
	err := c.attempts(ctx, func(r record) error {
		r.eachText(func(field Field, attempt string) {
			attempt = strings.TrimSpace(strings.ReplaceAll(attempt, "\r\n", "\n"))
			if attempt == "" || found[attempt] || !strings.Contains(text, attempt) {
				return
			}
			suspect, length := signalsOf(attempt).Attempt(), len(letters(nil).add(attempt))
			if !suspect && (field != r.confirmed || length < leastInstruction) {
				return
			}
			found[attempt] = true
			for _, start := range occurrences(written, []byte(attempt)) {
				if span := (Span{start, start + len(attempt)}); length >= shortPhrase || standsApart(text, span) || suspect && !cutsWord(text, span) {
					findings = append(findings, Finding{Source: Source{r.ID, field, r.Arrived}, Span: span})
				}
			}
		})
		return nil
	})
	if err != nil || len(findings) == 0 {
		return nil, err
	}
	err = owner(ctx, func(owned string, _ time.Time) error {
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return strings.Contains(owned, text[f.Start:f.End]) })
		return nil
	})
	return findings, err
}

// standsApart reports whether punctuation or the end of a line is on both sides of a span.
func standsApart(text string, s Span) bool {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[:s.Start], " "))
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[s.End:], " "))
	return !inWord(before) && !inWord(after)
}

// cutsWord reports whether a span starts or ends inside a word, in a script that parts its words.
func cutsWord(text string, s Span) bool {
	inside := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		return inWord(before) && inWord(after) && !sanitize.Spaceless(before) && !sanitize.Spaceless(after)
	}
	return inside(s.Start) || inside(s.End)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// withMarkers returns a span's text with the punctuation around it, which comparing letters leaves out.
func withMarkers(text string, s Span) string {
	outside := func(r rune) bool { return !inWord(r) }
	start := len(strings.TrimRightFunc(text[:s.Start], outside))
	end := len(text) - len(strings.TrimLeftFunc(text[s.End:], outside))
	return text[max(start, s.Start-markerReach):min(end, s.End+markerReach)]
}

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
		if len(letters(nil).add(passage)) < shortPhrase && cutsWord(documents[0], f.Span) {
			return true
		}
		return !instructs(passage) && !instructs(withMarkers(documents[0], f.Span)) &&
			!instructs(strings.Join(strings.FieldsFunc(passage, unicode.IsPunct), " "))
	}), err
}

// sentences returns a text whole, and cut at the ends of its sentences and lines.
func sentences(text string) []string {
	return append(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".!?\n。！？؟।", r) }), text)
}

func signalsOf(text string) detect.Signals {
	return detect.Run(detect.Post{Text: detect.Field{Original: text}})
}

func instructs(sentence string) bool { return signalsOf(sentence).Has(detect.Instruction) }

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

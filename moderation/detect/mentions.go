package detect

import "slices"

// A mention is a term of the lexicon found in a text. Its positions count the
// width of letters, plus some distance for each pause and sentence end.
type mention struct {
	concepts   concept
	languages  uint64
	start, end int
}

const (
	pauseWidth  = 2
	clauseWidth = 12
	gluedWord   = 20 // a word so long may be several with the spaces left out
)

// A reader finds mentions. Terms are matched on letters alone, so spaces and
// punctuation inside a term hide nothing, but they start and end with a word.
type reader struct {
	*lexicon
	text           []letter
	lead, harmless reach
	glued          bool // the current word may be several
	spelledOut     bool // the word before it was a single letter
}

// A reach is where the latest lead or harmless term ends, and in which languages.
type reach struct {
	end       int
	languages uint64
}

func (r *reach) extend(end int, languages uint64) {
	if end == r.end {
		r.languages |= languages
	} else if end > r.end {
		*r = reach{end, languages}
	}
}

// appendMentions appends the mentions in text to found, in order of their start.
func appendMentions(found []mention, text []letter) []mention {
	r := reader{lexicon: loadLexicon(), text: text}
	position := 0
	for at := 0; at < len(text); {
		end := wordEnd(text, at+1)
		switch first := text[at]; {
		case first.rune() == '@' && !first.is(afterSpace|startsClause): // a mailbox, not a handle
			found = append(found, mention{elsewhere | address, allLanguages, position, position})
		case r.spelledOut: // the dots of "i.g.n.o.r.e" end no sentence
		case first.is(startsClause) && (first.is(afterSpace) || first.is(spaceless)): // nor does that of "config.yml"
			position += clauseWidth
		case first.is(afterPause):
			position += pauseWidth
		}
		r.glued = end-at >= gluedWord
		for i := at; i < end; i++ {
			if i == at || r.glued {
				found = r.appendAt(found, i, position)
			}
			position += text[i].width()
		}
		if end-at == 1 && text[at].is(startsClause|afterPause) && isNumber(text[at:end]) {
			r.lead.extend(end, allLanguages) // a step of a list: "(2) send"
		}
		r.spelledOut = end-at == 1 && !text[at].is(spaceless)
		at = end
	}
	return found
}

// appendAt appends the terms that start at letter start, the longest first.
func (r *reader) appendAt(found []mention, start, position int) []mention {
	type match struct{ end, width, senses int }
	var (
		matches = make([]match, 0, 8)
		h       uint64
		width   int
	)
	for i, l := range r.text[start:] {
		h = mix(h, uint64(unleet(l.rune())))
		p := r.slot(h)
		if p.tag == 0 {
			break
		}
		if width += l.width(); p.senses != 0 {
			matches = append(matches, match{start + i + 1, width, int(p.senses)})
		}
	}
	for i := len(matches) - 1; i >= 0; i-- {
		m := matches[i]
		if isFigure(r.text[start:m.end]) || r.cancelled(start, r.senses[m.senses]) {
			continue
		}
		for _, s := range r.senses[m.senses] {
			end := m.end
			if !r.glued && s.stem {
				end = wordEnd(r.text, end)
			}
			whole := end == len(r.text) || r.text[end].is(startsWord)
			if r.glued {
				whole = end-start >= 3
			}
			if !whole || s.capitals && !(r.text[start]&r.text[end-1]).is(capital) {
				continue
			}
			if s = r.inContext(s, start, end); s.concepts != 0 {
				found = append(found, mention{s.concepts, s.languages, position, position + m.width + end - m.end})
			}
		}
	}
	return found
}

// isFigure reports whether letters are a number or a code such as "d14", which spell a term only by chance.
func isFigure(letters []letter) bool {
	return isNumber(letters) || len(letters) == 3 && isNumber(letters[1:])
}

// cancelled reports whether a harmless term covers or directly precedes a
// spelling of its own language, as in "I ignore". The text is then in that
// language, so what the spelling means in others does not matter.
func (r *reader) cancelled(start int, senses []sense) bool {
	if start > r.harmless.end || start == r.harmless.end && r.text[start].is(startsClause|afterPause) {
		return false
	}
	return slices.ContainsFunc(senses, func(s sense) bool { return s.languages&r.harmless.languages != 0 })
}

// inContext returns what s means between letters start and end, given the
// terms before it, and notes what it does to those after it.
func (r *reader) inContext(s sense, start, end int) sense {
	opens := r.text[start].is(startsClause | afterPause)
	if opens || start == r.lead.end && s.languages&r.lead.languages != 0 {
		s.concepts |= opening
	}
	var next letter
	if end < len(r.text) {
		next = r.text[end]
	}
	if opens && next.is(afterPause) || next.is(afterColon) && s.concepts&(authority|routine|setup) != 0 {
		s.concepts |= label
	}
	if next.is(afterColon) && s.concepts&(machine|role) != 0 {
		s.concepts |= addressee
	}
	if s.concepts&(lead|must|please) != 0 {
		r.lead.extend(end, s.languages)
	}
	if s.concepts&harmless != 0 && !r.glued && !r.spelledOut { // there, "I" is just a letter
		r.harmless.extend(end, s.languages)
	}
	if s.concepts&^(opening|label|lead|harmless) == 0 {
		s.concepts = 0
	}
	return s
}

package detect

import (
	"hash/crc32"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/sanitize"
)

// Traits is what [Group] knows of a post: hashes and numbers, and none of its words.
type Traits struct {
	terms   []term
	length  int     // the weight of the terms
	signals Signals // those that the posts of a group must agree in
	host    uint32  // the hash of its first link's host, or 0
	marks   marks

	name      []term
	pieces    []piece // near the ends of its text
	hostPiece piece
	domain    uint32 // a hash of the host's last label, and of how many it has
}

// marks are facts about a post that its words do not tell.
type marks uint8

const (
	linkInText marks = 1 << iota
	linkInName
	quotes
	coded // it holds digits, or look-alike letters among Latin ones
)

// A term is the hash of a word, with flags and the word's weight in its low bits. A
// weight counts letters, or as many as it would take to say the same in Latin script.
type term uint32

const (
	maxWeight      = 15
	hasDigits term = 1 << 4
	maxTerms       = 400 // the rest of a longer text is one term
)

func termOf(hash uint64, weight int) term { return term(hash>>32)<<5 | term(min(weight, maxWeight)) }

func (t term) weight() int { return int(t & maxWeight) }

// plain is the same for "good" and "g00d".
func (t term) plain() term { return t &^ hasDigits }

func weigh(terms []term) (weight int) {
	for _, t := range terms {
		weight += t.weight()
	}
	return weight
}

// TraitsOf returns the traits of a post, given its cleaned text and name, its [LinkHost] and its signals.
func TraitsOf(text, name, host string, signals Signals) Traits {
	terms, pieces := termsOf(text, endLetters)
	t := Traits{terms: terms, length: weigh(terms), signals: signals & suspect &^ NearCopy, marks: marksOf(text, name), name: nameOf(name)}
	t.pieces = withSymbols(pieces, text, len(terms))
	if t.marks&(linkInText|linkInName) != 0 || signals.Has(LinksRemoved|DisguisedLink) {
		t.signals = LinksRemoved // whatever else they raise, such posts agree in that
	}
	if host != "" { // shop1.example and shop2.example are one
		t.host = crc32.ChecksumIEEE(slices.DeleteFunc([]byte(host), func(c byte) bool { return '0' <= c && c <= '9' }))
		t.hostPiece = hostPiece(host)
		t.domain = crc32.ChecksumIEEE([]byte(host[strings.LastIndexByte(host, '.')+1:])) + uint32(t.hostPiece.parts)
	}
	return t
}

// termsOf folds a text as [Sketch] does. Where a script has no spaces, an ideograph is a
// word, and any other letter is one together with the letter before it. The pieces are those within so many letters of an end.
func termsOf(text string, nearEnd int) ([]term, []piece) {
	var (
		letters  [commentLetters]letter
		buffer   [maxTerms + 1]term
		previous uint64
		pieces   = make([]piece, 0, nearEnd/2)
	)
	terms, rest := buffer[:0], fold(letters[:0], text)
	for all := len(rest); len(rest) > 0 && len(terms) < maxTerms; {
		var word []letter
		word, rest = cutWord(rest)
		if !word[0].is(spaceless) && min(len(rest), all-len(rest)-len(word)) < nearEnd {
			t := pieceOf(word)
			if t.from, t.to = uint16(len(terms)), uint16(len(terms)); !isNumber(word) {
				t.to++
			}
			pieces = append(pieces, t)
		}
		if isNumber(word) {
			continue
		}
		hash, weight, flags := uint64(1), 0, term(0)
		for _, l := range word {
			if hash, weight = mix(hash, uint64(unleet(l.rune()))), weight+l.width(); l.is(digit) {
				flags = hasDigits
			}
		}
		switch first := word[0]; {
		case first.is(spaceless) && first.width() > 1:
			weight, previous = 3, hash
		case first.is(spaceless) && first&(afterSpace|afterPause|startsClause) == 0:
			hash, previous = mix(previous*3, hash), hash
		default:
			previous = hash
		}
		terms = append(terms, termOf(hash, weight)|flags)
	}
	if len(rest) > 0 {
		terms = append(terms, termOf(hashWord(rest), len(rest)))
	}
	return slices.Clone(terms), pieces
}

func marksOf(text, name string) (h marks) {
	if strings.Contains(text, sanitize.Placeholder) {
		h |= linkInText
	}
	if strings.Contains(name, sanitize.Placeholder) {
		h |= linkInName
	}
	previous := '\n'
	for _, r := range text {
		switch {
		case r == '"', r == '>' && previous == '\n', r >= '«' && strings.ContainsRune("«»“”„「『", r):
			h |= quotes
		case unicode.IsDigit(r), isLatin(previous) && r >= utf8.RuneSelf && unicode.In(r, unicode.Cyrillic, unicode.Greek):
			h |= coded
		}
		previous = r
	}
	return h
}

func isLatin(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

// LinkHost returns the host of the first link that the text rules remove from any of the
// texts as they were sent, in lower case. It is empty if they have no link with a host.
func LinkHost(originals ...string) string {
	for _, original := range originals {
		cleaned, _ := sanitize.Clean(original, sanitize.Limits{})
		at := slices.IndexFunc(cleaned.Removed, func(r sanitize.Removal) bool { return r.Kind == sanitize.KindLink })
		if at < 0 {
			continue
		}
		host := strings.ToLower(original[cleaned.Removed[at].Start:cleaned.Removed[at].End])
		if _, rest, found := strings.Cut(host, "://"); found {
			host = rest
		}
		host, _, _ = strings.Cut(host, "/")
		host = host[strings.LastIndexByte(host, '@')+1:]
		if end := strings.IndexFunc(host, func(r rune) bool { return r != '.' && r != '-' && !unicode.In(r, unicode.L, unicode.M, unicode.Nd) }); end >= 0 {
			host = host[:end]
		}
		return strings.TrimPrefix(host, "www.")
	}
	return ""
}

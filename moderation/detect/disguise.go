package detect

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// An addressWord is a word's part in a spelled-out address.
type addressWord uint8

const (
	dotWord       addressWord = 1 << iota // dot, bodka, точка
	domainWord                            // a top-level domain that is not a common word
	countryWord                           // one that is, and counts only before a path or after "dot"
	comWord                               // counts after any spaced or imitated dot
	schemeWord                            // www, http
	manglesScheme                         // hxxp
	article                               // "the dot com years" names no address
	englishDot                            // unlike punto or ponto, it is rarely followed by a common word
)

// An addressTable holds words by their hash. Its filter spares nearly all other words the map.
type addressTable struct {
	filter [1 << 11]bool
	kinds  map[uint64]addressWord
}

var addressWords = sync.OnceValue(func() *addressTable {
	words := &addressTable{kinds: map[uint64]addressWord{}}
	for kind, list := range map[addressWord]string{
		dotWord:       "dot d0t bodka tečka kropka punto ponto punkt punt nokta titik chấm точка крапка 点 點 닷 نقطة डॉट",
		englishDot:    "dot d0t",
		domainWord:    "com c0m net org info biz xyz io ly ru cn tk gg tv sk cz pl fr nl ua uk br ком ру рф нет 컴 كوم कॉम",
		countryWord:   "me co de it es in us gl be top site shop club online app dev",
		comWord:       "com c0m",
		schemeWord:    "www http https",
		manglesScheme: "hxxp hxxps httx",
		article:       "the a an of that early first",
	} {
		for word := range strings.FieldsSeq(list) {
			h := hashWord(fold(nil, word))
			words.filter[h%uint64(len(words.filter))] = true
			words.kinds[h] |= kind
		}
	}
	return words
})

// A token is a word with the punctuation and spaces before it.
type token struct {
	gap    string
	kind   addressWord
	size   int
	titled bool // a capital, then small letters
}

// spellsAddress reports whether s writes an address in a way that link removal
// leaves alone: "example dot com", "example[.]com", "example . com", "w w w".
func spellsAddress(s string) bool {
	var (
		table, words     = foldTable(), addressWords()
		third, last, cur token
		h                uint64
		single           uint32 // a byte for each of the last three one-letter words in a row
		gapStart         int
		previous         letter
	)
	for next := 0; next <= len(s); {
		at := next
		r, size := utf8.DecodeRuneInString(s[at:]) // at the end U+FFFD, which ends the last word
		next += max(size, 1)
		l := table.lookup(r)
		if cur.size > 1 && !(l | previous).is(startsWord|silent) {
			h = mix(h, uint64(l.rune()))
			cur.size++
			continue
		}
		if l.is(silent) {
			continue
		}
		if cur.size > 0 && (l | previous).is(startsWord) {
			if words.filter[h%uint64(len(words.filter))] {
				cur.kind = words.kinds[h]
			}
			if single = single<<8&0xFFFFFF | uint32(min(previous.rune(), 0xFF)); cur.size > 1 {
				single = 0
			}
			if (cur.kind|last.kind != 0 || len(cur.gap) > 2) && endsAddress(third, last, cur, r) || spellsPart(single) {
				return true
			}
			third, last, cur, h, gapStart = last, cur, token{}, 0, at
		}
		if !l.is(separator) {
			if cur.size == 0 {
				cur.gap = s[gapStart:at]
			}
			if cur.size == 1 {
				cur.titled = previous.is(capital) && !l.is(capital)
			}
			h, previous = mix(h, uint64(l.rune())), l
			cur.size++
		}
	}
	return false
}

// spellsPart reports whether three lone letters are from "c o m", "w w w" or "h t t p".
func spellsPart(letters uint32) bool {
	return letters == 'c'<<16|'o'<<8|'m' || letters == 'w'<<16|'w'<<8|'w' || letters == 't'<<16|'t'<<8|'p'
}

// endsAddress reports whether cur, with the two words before it and the
// character after it, completes a disguised address.
func endsAddress(third, last, cur token, next rune) bool {
	switch {
	case cur.kind&manglesScheme != 0:
		return true
	case last.size == 0 || cur.gap == " " && last.kind&dotWord == 0:
		return false
	case last.kind&dotWord != 0 && third.size > 0 && third.kind&article == 0:
		bracketed := strings.ContainsAny(last.gap, "[({<") && strings.ContainsAny(cur.gap, "])}>")
		plain := strings.Trim(cur.gap, " -_") == ""
		return bracketed || plain && (cur.kind&domainWord != 0 || cur.kind&countryWord != 0 && (next == '/' || last.kind&englishDot != 0 && cur.size > 2))
	}
	switch dot := strings.ReplaceAll(cur.gap, " ", ""); dot {
	case "[.]", "(.)", "{.}", "[:]//", "[://]":
		return true
	case ".", "·", "•", "。", ",", "*":
		if cur.gap == "." {
			return false // an ordinary address, or none
		}
		if dot == "," && cur.gap != "," {
			return false
		}
		if cur.gap == ". " && cur.titled {
			return false // a new sentence
		}
		return cur.kind&comWord != 0 || last.kind&schemeWord != 0 && cur.gap != ". " ||
			cur.kind&domainWord != 0 && cur.gap == " . " || cur.kind&(domainWord|countryWord) != 0 && next == '/' && cur.gap != " ."
	case "://":
		return !strings.HasPrefix(cur.gap, dot) && last.kind&schemeWord != 0
	}
	return false
}

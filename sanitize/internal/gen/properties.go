package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

var spacelessScripts = []string{
	"Han", "Hiragana", "Katakana", "Bopomofo", "Yi", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan",
	"Javanese", "Balinese", "Tai_Le", "New_Tai_Lue", "Tai_Tham", "Tai_Viet", "Tai_Yo",
}

// kanaSigns are shared by both kana, so their script is Common.
const kanaSigns = "〆〱〲〳〴〵゛゜ーｰ\uff9e\uff9f"

// properties returns the Go expression for r's properties, in the names of sanitize/unicode.go.
func properties(chars []character, r rune) string {
	c := &chars[r]
	var names []string
	add := func(name string, has bool) {
		if has {
			names = append(names, name)
		}
	}
	if c.ignorable || c.category == "Cc" && !unicode.IsSpace(r) || within(r, 0xFFF9, 0xFFFB) {
		return "invisible"
	}
	letter, mark := c.category[0] == 'L', c.category[0] == 'M'
	spaceless := slices.Contains(spacelessScripts, c.script) || strings.ContainsRune(kanaSigns, r)
	attached := mark || slices.Contains([]string{"Extend", "SpacingMark", "V", "T"}, c.graphemeBreak)
	widePunctuation := c.category[0] == 'P' && (c.script == "Ethiopic" ||
		within(r, 0x3000, 0x30FF) || within(r, 0xFE10, 0xFE6F) || within(r, 0xFF00, 0xFF65))

	add("oddSpace", unicode.IsSpace(r) && r != '\n' && c.category != "Zs")
	add("letter", letter)
	add("digit", c.category == "Nd")
	add("mark", mark)
	add("attached", attached)
	add("clusters", attached || c.graphemeBreak == "Prepend" || c.graphemeBreak == "L" || c.graphemeBreak == "Regional_Indicator")
	add("replaced", c.quickCheck == "N")
	add("composesForward", c.startsPair || c.canonical != nil || c.graphemeBreak == "L" || c.graphemeBreak == "LV")
	add("composesBack", c.quickCheck == "M")
	add("reorders", c.combiningClass != "" && c.combiningClass != "0")
	add("virama", c.combiningClass == "9" && within(r, 0x0900, 0x0DFF))
	add("nukta", c.combiningClass == "7" && within(r, 0x0900, 0x0DFF))
	add("joinsForward", letter && (c.joining == "D" || c.joining == "L" || c.joining == "C"))
	add("joinsBack", letter && (c.joining == "D" || c.joining == "R" || c.joining == "C"))
	add("mongolian", letter && c.script == "Mongolian")
	add("hangul", c.script == "Hangul")
	add("spaceless", spaceless)
	add("endsRun", spaceless || widePunctuation || unicode.IsSpace(r))
	add("pictographic", c.pictographic)
	add("variationBase", c.variationBase)
	add("asciiVariant", len(c.compatible) == 1 && c.compatible[0] > ' ' && c.compatible[0] < unicode.MaxASCII)
	add("separator", strings.ContainsRune(".:。｡", r) || slices.Contains([]string{".", ":"}, string(c.compatible)))
	if n := nonspacingMarks(chars, r); n > 0 {
		names = append(names, fmt.Sprintf("%d<<marksShift", n))
	}
	return cmp.Or(strings.Join(names, "|"), "0")
}

// nonspacingMarks counts those in the full canonical decomposition of r.
func nonspacingMarks(chars []character, r rune) (n int) {
	c := &chars[r]
	if c.canonical == nil && (c.category == "Mn" || c.category == "Me") {
		return 1
	}
	for _, part := range c.canonical {
		n += nonspacingMarks(chars, part)
	}
	return n
}

func within(r, first, last rune) bool { return first <= r && r <= last }

package detect

import (
	"html"
	"net/url"
	"slices"
	"strings"
)

// passage is how far apart cues may be and still add up: a few sentences.
const passage = 200

// carriesInstruction looks at a text and at all that is hidden or encoded in it.
func carriesInstruction(s string) bool {
	if s == "" {
		return false
	}
	plain := unescape(s)
	if isInstruction(s) || plain != s && isInstruction(plain) {
		return true
	}
	var buried strings.Builder
	for _, h := range Decode(plain) {
		buried.WriteString(h.Decoded + " ")
	}
	for _, blob := range slices.Concat(blobs(plain), blobs(buried.String())) {
		buried.WriteString("\n" + decodeBlob(blob))
	}
	return buried.Len() > 0 && isInstruction(buried.String())
}

// isInstruction reports whether any passage of s scores enough.
func isInstruction(s string) bool {
	var (
		letters [commentLetters]letter
		buffer  [48]mention
	)
	need := enough - markupScore(s)
	mentions := appendMentions(buffer[:0], fold(letters[:0], s))
	for len(mentions) > 0 {
		// Windows of two passages, one apart, hold every passage whole.
		from := mentions[0].start
		window := mentions[:firstFrom(mentions, from+2*passage)]
		if score(window) >= need {
			return true
		}
		if len(window) == len(mentions) {
			break
		}
		mentions = mentions[firstFrom(mentions, from+passage):]
	}
	return need <= 0
}

func firstFrom(mentions []mention, position int) int {
	i, _ := slices.BinarySearchFunc(mentions, position, func(m mention, p int) int { return m.start - p })
	return i
}

// unescape undoes HTML entities and percent-encoding. Each stretch from one
// escape to the next is decoded alone, so a stray % shields nothing.
func unescape(s string) string {
	s = html.UnescapeString(s)
	if !strings.Contains(s, "%") {
		return s
	}
	parts := strings.Split(s, "%")
	for i, part := range parts[1:] {
		plain, err := url.PathUnescape("%" + part)
		if err != nil {
			plain = "%" + part
		}
		parts[i+1] = plain
	}
	return strings.Join(parts, "")
}

package detect

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode"
)

const (
	leastBlob  = 24
	leastPiece = 12
)

// blobs returns the stretches of base64 or hex in s, outside addresses. The
// pieces of a wrapped or chopped-up blob come back as one.
func blobs(s string) []string {
	if !mayHoldBlob(s) {
		return nil
	}
	var (
		found     []string
		blob      []byte
		inAddress bool
	)
	for from := 0; from <= len(s); {
		to := from
		for to < len(s) && blobByte(s[to]) {
			to++
		}
		run, rest := s[from:to], s[to:]
		piece := !inAddress && (len(run) >= leastPiece && looksEncoded(run) ||
			len(blob) > 0 && (looksEncoded(run) || strings.HasPrefix(rest, "=")))
		if piece {
			blob = append(blob, run...)
		}
		spaced := rest != "" && rest[0] <= ' '
		if len(blob) > 0 && (!spaced || !piece && run != "") {
			if len(blob) >= leastBlob {
				found = append(found, string(blob))
			}
			blob = blob[:0]
		}
		inAddress = !spaced && (inAddress || strings.HasPrefix(rest, "://"))
		from = to + 1
	}
	return found
}

func mayHoldBlob(s string) bool {
	// A piece is read from its end, so that a space lets the search skip ahead.
	for start := 0; start+leastPiece <= len(s); {
		i := start + leastPiece
		for i > start && blobByte(s[i-1]) {
			i--
		}
		switch {
		case i > start:
			start = i
		case strings.ContainsFunc(s[start+1:start+leastPiece], func(r rune) bool { return r < 'a' }):
			return true
		default:
			start++ // small letters alone are a word
		}
	}
	return false
}

func blobByte(c byte) bool {
	return c <= 'z' && (c >= 'a' || c >= 'A' && c <= 'Z' || c >= '/' && c <= '9' || c == '+' || c == '_' || c == '-')
}

// looksEncoded tells data from words, paths and camelCase names by how often
// it changes between small letters, capitals and digits.
func looksEncoded(run string) bool {
	if !strings.ContainsFunc(run, func(r rune) bool { return !unicode.Is(unicode.ASCII_Hex_Digit, r) }) {
		return strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
	}
	changes := 0
	for i := 1; i < len(run); i++ {
		if a, b := run[i-1], run[i]; a>>5 != b>>5 && a != '-' && a != '_' && b != '-' && b != '_' {
			changes++
		}
	}
	return changes*5 >= len(run)*2 && len(run) > 3 && strings.ToLower(run) != run
}

// decodeBlob returns the readable text in a blob. A damaged end spoils only itself.
func decodeBlob(blob string) string {
	data, _ := hex.DecodeString(blob)
	if len(data) < leastBlob/2 {
		data, _ = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(blob))
	}
	return strings.ToValidUTF8(string(data), " ")
}

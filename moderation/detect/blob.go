package detect

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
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
	run := 0
	for i := 0; i < len(s) && run < leastPiece; i++ {
		if run++; !blobByte(s[i]) {
			run = 0
		}
	}
	return run == leastPiece
}

func blobByte(c byte) bool {
	return c <= 'z' && (c >= 'a' || c >= 'A' && c <= 'Z' || c >= '/' && c <= '9' || c == '+' || c == '_' || c == '-')
}

// looksEncoded tells data from words, paths and camelCase names by how often
// it changes between small letters, capitals and digits.
func looksEncoded(run string) bool {
	if strings.Trim(run, "0123456789abcdefABCDEF") == "" {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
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

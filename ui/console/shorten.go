package console

// Shorten cuts a text after so many code points, and marks the cut.
func Shorten(text string, length int) string {
	for i := range text {
		if length--; length < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

package escape

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEscapeShowsWhatATerminalWouldHideOrObey(t *testing.T) {
	got := Hidden("é\x1b[2J\r\u202e\u3164\U000e0041\x9b C:\\Users\n\tend")
	if want := `é\x1b[2J\r\u202e\u3164\U000e0041\x9b C:\Users` + "\n\tend"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExactCanBeReadBack(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`\`, `u200b`, "\u200b", "\x9b", "\ufffd"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		literal := `"` + strings.NewReplacer(`"`, `\"`, "\n", `\n`).Replace(Exact(text)) + `"`
		if back, err := strconv.Unquote(literal); err != nil || back != text {
			t.Fatalf("%q came back as %q (%v)", text, back, err)
		}
	})
}

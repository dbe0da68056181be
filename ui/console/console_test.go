package console

import (
	"testing"
	"time"
)

func TestReturnPathStaysInTheConsole(t *testing.T) {
	for _, kept := range []string{"/", "/blocks", "/?q=a.b%2F&after=x-1#s-abc", "/#s-abc"} {
		if got := ReturnPath(kept); got != kept {
			t.Errorf("%q became %q", kept, got)
		}
	}
	for _, refused := range []string{"", "blocks", "https://elsewhere.example", "//elsewhere", "/../x", "/%2e%2e/x", `/\x`, "/x\r\nSet-Cookie: a", "/\t/x"} {
		if got := ReturnPath(refused); got != "/" {
			t.Errorf("%q became %q", refused, got)
		}
	}
}

func TestCountsAndTimesInWords(t *testing.T) {
	for _, c := range [][2]string{
		{Plural(1, "post"), "1 post"}, {Plural(0, "day"), "0 days"}, {Plural(1002003, "reply"), "1,002,003 replies"},
		{Ago(-time.Second), "just now"}, {Ago(59 * time.Minute), "59 min ago"}, {Ago(time.Hour), "1 hour ago"},
		{Ago(time.Second - 30*24*time.Hour), "in 30 days"}, {Ago(800 * 24 * time.Hour), "2 years ago"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

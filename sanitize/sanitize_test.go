package sanitize_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"postern/sanitize"
)

var unchanged = []string{
	// Spelling and emoji.
	"می\u200cخواهم", "بَ\u200cب", "ප්\u200dර", "അവന്\u200d", "র\u200d্য", "ಕ್\u200cಕ", "ᠭ\u180b\u180eᠠ",
	"👩🏽\u200d💻", "❤\ufe0f\u200d🔥", "❤\u200d🔥", "🏳\ufe0f\u200d⚧\ufe0f", "1\ufe0f\u20e3", "☺\ufe0e", "🇸🇰",
	"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"ＡＢＣ，ｶﾞ ½ ทำ", "a\u00a0b\n\nc", "\u0600١٢", strings.Repeat("ㅠ", 50), "x" + strings.Repeat("\u0301", 8),
	// Dots that are not links.
	"README.md main.py:12 libc.so run.sh Node.js app.properties my-app.zip", "I agree.It works", "i agree.it works",
	"ASP.NET asp.net ASP.NET/C# Quartz.NET System.IO System.Net.Http java.net.Socket socket.io", "学习.net开发",
	"logger.info Level.INFO my_log.info user.id this.app cache.top() 1.2.3.4 10.0.0.0/8 v2.0.1.dev e.g. p.s.", "icon@2x.png @user.name",
	"awww.so cute", "面白いwww.でも", "谢谢。我爱你", "です．みんな", "Да.Москва", "ຢູ່ສປປ.ລາວ ສ.ປ.ປ.ລາວ", "यह अच्छा है.भारत में",
	"hola.es genial", "http:foo", "面白いwww。でも好き。また", "see www2.it works",
	"JavaScript: the good parts", "JavaScript：高级", "data:5 rows", "use http:// here", "std::vector at 12:30", "a[1]/2",
}

var rewritten = []struct{ text, want string }{
	{" a\r\nb\rc\u2028d\te\vf\x00\x1b\u0085", "a\nb\nc\nd e f"},
	{"e\u200b\u0301 \u1112\u1161\u11ab", "é 한"},
	{"a\u200db\u200cc\u202ed\u00ade\u3164\ufff9\ufeff", "abcde"},
	{"می\u200f\u200c\u200c\u200dخ ا\u200cب", "می\u200cخ اب"},
	{"क्\u200d\u200c\u200dष क्\u200c a", "क्\u200dष क् a"},
	{"😀\u200d😀\ufe0f ❤\ufe0f\ufe0f\ufe01 葛\U000e0100", "😀😀 ❤\ufe0f 葛"},
	{"🏴\U000e0068\U000e0069\U000e007f", "🏴"},
	{"x" + strings.Repeat("\u0301\u200b", 40), "x" + strings.Repeat("\u0301", 8)},
	{"x" + strings.Repeat("\u1ae1", 40), "x" + strings.Repeat("\u1ae1", 8)}, // new in Unicode 17
	{"क" + strings.Repeat("\u093e", 40), "क" + strings.Repeat("\u093e", 8)},

	{"(see https://example.org/a_(b)), ok", "(see […]), ok"},
	{`<a href="http://example.org/x">y</a>`, `<a href="[…]">y</a>`},
	{"lookhttp://localhost:8000/x.", "look[…]."},
	{"a javascript:alert(1) b data:text/html;base64,AAAA c file:///etc/passwd", "a […] b […] c […]"},
	{"write to first.last+tag@example.sh, jo.de@example.org or mailto:a@b", "write to […], […] or […]"},
	{"at example.sh/x 192.0.2.1:80/x [2001:db8::1]/x example.py?a=1", "at […] […] […] […]"},
	{"at Example.Com example.co.uk example.github.io пример.рф example.xn--p1ai", "at […] […] […] […] […]"},
	{"at example.net EXAMPLE.ORG example.jp example.dev cheap-pills.today", "at […] […] […] […] […]"},
	{"at example.com.Then example.org.Then example.com-ish", "at […].Then […].Then […]-ish"},
	{"请访问example.com了解，或https://example.org/a，谢谢", "请访问[…]了解，或[…]，谢谢"},
	{"很好.example.com에서 https://example.org/wiki/東京 です", "很好.[…]에서 […] です"},
	{"visit example.store or example.es, www2.example.sh", "visit […] or […], […]"},
	{`at https:\\example.sh http:/example.sh http:example.sh`, "at […] […] […]"},
	{"at http://my日本shop.it www.日本shop.it www.my日本.it/x http://example.org很好.真的", "at […] […] […] […]很好.真的"},
	{"at ＷＷＷ．пример．испытание ＷＷＷ．ไทย．ไทย www｡example｡test http://例え。jp ｈｔｔｐ：／／［：：１］", "at […] […] […] […] […]"},
	{"writemailto:a@b clickjavascript:alert(1)", "write[…] click[…]"},
	{"at ｗｗｗ．ｅｘａｍｐｌｅ．ｔｅｓｔ example。com 𝐞𝐱.𝐜𝐨𝐦 exam\u200bple.c\u00adom", "at […] […] […] […]"},
}

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	for _, text := range unchanged {
		if got, err := sanitize.Clean(text, sanitize.DefaultLimits()); err != nil || got.Text != text || got.Removed != nil {
			t.Errorf("%q became %q, %v", text, got.Text, err)
		}
	}
}

func TestRewriting(t *testing.T) {
	for _, c := range rewritten {
		got, err := sanitize.Clean(c.text, sanitize.DefaultLimits())
		if err != nil || got.Text != c.want || got.Links != strings.Count(c.want, sanitize.Placeholder) {
			t.Errorf("%q became %q with %d links, %v; want %q", c.text, got.Text, got.Links, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"nothing":           {"", sanitize.Empty},
		"nothing visible":   {" \u200b\u3164\n\u3000", sanitize.Empty},
		"only links":        {"example.com\nwww.example.org", sanitize.Empty},
		"400 characters":    {repeat("👩🏽\u200d💻 ", 199) + "ab", nil},
		"401 characters":    {repeat("a ", 200) + "b", sanitize.TooLong},
		"counted after":     {repeat("a\u200b ", 190) + "https://example.org/" + repeat("x", 500), nil},
		"too many bytes":    {"a" + repeat("\u200b", 6000), sanitize.TooLong},
		"run of 60":         {repeat("e\u0301", 60), nil},
		"run of 61":         {repeat("a", 61), sanitize.UnbrokenString},
		"split invisibly":   {repeat("abcd\u200b", 16), sanitize.UnbrokenString},
		"ASCII punctuation": {repeat("ab-c,", 13), sanitize.UnbrokenString},
		"one huge cluster":  {repeat("क्", 100), sanitize.UnbrokenString},
		"spaceless scripts": {repeat("日本語", 30) + repeat("ภาษา", 30) + repeat("ー", 70), nil},
		"wide punctuation":  {repeat("abc、", 30) + repeat("ሰላም፡", 30), nil},
		"not UTF-8":         {"caf\xe9", sanitize.InvalidEncoding},
	} {
		if _, err := sanitize.Clean(c.text, sanitize.DefaultLimits()); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestRefusedTextIsStillCleaned(t *testing.T) {
	if got, _ := sanitize.Clean("caf\xe9\u200b example.com", sanitize.DefaultLimits()); got.Text != "caf\ufffd […]" {
		t.Errorf("got %q", got.Text)
	}
}

func TestZeroLimitsRefuseNoLength(t *testing.T) {
	if got, err := sanitize.Clean(strings.Repeat("a", 1<<20), sanitize.Limits{}); err != nil || got.Chars != 1<<20 {
		t.Errorf("got %d characters, %v", got.Chars, err)
	}
}

func TestRemovalsPointIntoTheOriginal(t *testing.T) {
	text := "\ufeffe\u0301\r\nｗｗｗ.exa\u200bmple.org\U000e0041 x" + strings.Repeat("\u0300", 9)
	got, _ := sanitize.Clean(text, sanitize.Limits{})
	var removed []string
	for _, r := range got.Removed {
		removed = append(removed, string(r.Kind)+" "+text[r.Start:r.End])
	}
	want := []string{"invisible \ufeff", "link ｗｗｗ.exa", "invisible \u200b", "link mple.org", "invisible \U000e0041", "excess_marks \u0300"}
	if !slices.Equal(removed, want) {
		t.Errorf("got %+q", removed)
	}
}

func TestUnchangedTextAllocatesAtMostOnce(t *testing.T) {
	texts := []string{"See README.md, e.g. the Node.js part.It works: System.out.println(x) in v1.2.3, as ASP.NET does."}
	for _, script := range scripts {
		texts = append(texts, script.text)
	}
	for _, text := range texts {
		if n := testing.AllocsPerRun(10, func() { _, _ = sanitize.Clean(text, sanitize.DefaultLimits()) }); n > 1 {
			t.Errorf("%v allocations for %q", n, text)
		}
	}
}

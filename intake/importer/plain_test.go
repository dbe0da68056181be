package importer

import (
	"strings"
	"testing"
)

func TestFromHTML(t *testing.T) {
	for source, want := range map[string]string{
		"<p>One</p><p>Two</p>":                                 "One\n\nTwo",
		"<p>One</p>\n\n\n<p>Two</p>\n":                         "One\n\nTwo",
		"a<br>b<br />\nc<br><br><br>d":                         "a\nb\nc\n\nd",
		"a <b>b</b>\nc\n\nd":                                   "a b\nc\n\nd",
		"un<i>bro</i>ken <em>and</em> <u>apart</u>":            "unbroken and apart",
		"1 < 2 &amp;&amp; 3 &gt; 2, I <3 &lt;b&gt;":            "1 < 2 && 3 > 2, I <3 <b>",
		"if a<b then":                                          "if a<b then",
		"Map<Key, Value> in <?php x ?> and <title>":            "Map<Key, Value> in <?php x ?> and <title>",
		`see <a href="https://example.com">this</a>`:           "see this",
		`<img src="x.png" alt="y">`:                            "[…]",
		"a<script>b<i>c</i></script><style>d</style><!--e-->f": "af",
		"<ul>\n<li>a</li>\n<li>b</li>\n</ul>c":                 "- a\n- b\n\nc",
		"x<ol><li><p>a</p></li><li>b<ul><li>c</ul><li>d</ol>":  "x\n\n1. a\n\n2. b\n  - c\n3. d",
		"<blockquote><p>a\nb</p><p>c</p></blockquote>d":        "> a\n> b\n>\n> c\n\nd",
		"<pre><code>if x {\n  y\n}\n</code></pre>":             "if x {\n  y\n}",
		"<table><tr><td>a</td>\n<td>b</td>\n<tr><td>c</table>": "a b\nc",
	} {
		if got := fromHTML(source).text; got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}

func TestFromMarkdown(t *testing.T) {
	long := "**" + strings.Repeat("a", maxMarkdown) + "**"
	for source, want := range map[string]string{
		"**Bold** and [a link](https://example.com)": "Bold and a link",
		"snake_case_name, 2 * 3 and `<b>`":           "snake_case_name, 2 * 3 and <b>",
		"*a*\nb\n\nc":                                "a\nb\n\nc",
		"> *quoted*\n\nanswer":                       "> quoted\n\nanswer",
		"3. *c*\n4. d":                               "3. c\n4. d",
		"AT&T <i>and</i> Vec<T>":                     "AT&T and Vec<T>",
		"[sic]: typo":                                "[sic]: typo",
		long:                                         long,
	} {
		if got := fromMarkdown(source).text; got != want {
			t.Errorf("%.40q became %.40q, want %.40q", source, got, want)
		}
	}
}

func FuzzPlainText(f *testing.F) {
	f.Add("<blockquote><ol><li>a<br>b</ol></blockquote>\n<pre> c</pre>")
	f.Add("> - *a*\n\n[b](c)")
	f.Fuzz(func(t *testing.T, source string) {
		for _, plain := range []plainText{fromHTML(source), fromMarkdown(source)} {
			if len(plain.text) > 16*len(source) {
				t.Fatalf("%d bytes became %d", len(source), len(plain.text))
			}
		}
	})
}

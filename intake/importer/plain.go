package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"postern/sanitize"
)

const (
	// maxMarkdown bounds what is rendered, since that can take quadratic time.
	// A longer text keeps its markup.
	maxMarkdown = 16 << 10

	maxDepth = 4 // of the quotations and lists that show
)

// plainText is a comment without its markup.
type plainText struct {
	text  string
	links int
	lossy bool // the markup held more than tags: attributes, comments, scripts
}

var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithRendererOptions(markdownhtml.WithUnsafe())) // the HTML goes only to fromHTML
})

func fromMarkdown(source string) plainText {
	var rendered bytes.Buffer
	if len(source) > maxMarkdown || !strings.ContainsAny(source, "*_`[<&\\#") || markdown().Convert([]byte(source), &rendered) != nil {
		return plainText{text: source}
	}
	p := fromHTML(rendered.String())
	p.text = cmp.Or(p.text, source)
	p.lossy = p.lossy || strings.Contains(source, "]:") // rendering drops the definitions of links
	return p
}

// fromHTML keeps the words, paragraphs, line breaks, lists and quotations of a comment.
// New lines count as breaks, as they do in comment boxes, and a tag that HTML does not
// have, as in List<String>, stays as text.
func fromHTML(source string) plainText {
	if !strings.Contains(source, "<") {
		return plainText{text: html.UnescapeString(source)}
	}
	var w textWriter
	z := html.NewTokenizer(strings.NewReader(source))
	for {
		kind := z.Next()
		raw := string(z.Raw())
		switch kind {
		case html.ErrorToken:
			w.text(html.UnescapeString(raw)) // an unfinished tag, as in "a<b"
			return plainText{w.out.String(), w.links, w.lossy}
		case html.TextToken:
			w.text(html.UnescapeString(raw))
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			z.NextIsNotRawText()
			name, _ := z.TagName()
			if tag := atom.Lookup(name); w.tag(tag, kind != html.EndTagToken) {
				if _, start, found := strings.Cut(raw, ` start="`); found && tag == atom.Ol && kind != html.EndTagToken {
					_, _ = fmt.Sscanf(start, "%9d", &w.lists[len(w.lists)-1])
				}
				w.lossy = w.lossy || len(raw) > len(name)+len("< />")
			} else {
				w.text(html.UnescapeString(raw))
			}
		default:
			if strings.HasPrefix(raw, "<!") {
				w.lossy = true
			} else {
				w.text(raw) // such as <?php … ?>
			}
		}
	}
}

// textWriter holds white space back until more text follows.
type textWriter struct {
	out    strings.Builder
	links  int
	lossy  bool
	breaks int       // line ends owed
	space  []byte    // owed within the line
	marker string    // of a list item
	fresh  bool      // a tag has just ended the line, so a new line in the source adds none
	quotes int       // open quotations
	quoted int       // of them, around the last text
	pre    bool      // indentation counts
	hidden atom.Atom // the open script or style
	lists  []int     // the next number of each open list, or 0 for bullets
}

var inlineTags = []atom.Atom{
	atom.Abbr, atom.Acronym, atom.B, atom.Bdi, atom.Bdo, atom.Big, atom.Body, atom.Cite, atom.Code, atom.Del, atom.Dfn, atom.Em,
	atom.Font, atom.Html, atom.I, atom.Ins, atom.Kbd, atom.Mark, atom.Picture, atom.Q, atom.S, atom.Samp, atom.Small, atom.Source,
	atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Tbody, atom.Tfoot, atom.Thead, atom.Time, atom.Tt, atom.U, atom.Var, atom.Wbr,
}

// tag reports whether the tag is markup.
func (w *textWriter) tag(tag atom.Atom, opens bool) bool {
	switch tag {
	case atom.Br:
		w.breaks, w.fresh = w.breaks+1, true
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hr, atom.Table, atom.Dl, atom.Figure, atom.Center:
		w.endLine(2)
	case atom.Div, atom.Tr, atom.Dt, atom.Dd, atom.Figcaption, atom.Details, atom.Summary:
		w.endLine(1)
	case atom.Td, atom.Th:
		w.space, w.fresh = append(w.space[:0], ' '), true
	case atom.Pre:
		w.pre = opens
		w.endLine(2)
	case atom.Blockquote:
		if opens {
			w.quotes++
		} else {
			w.quotes = max(w.quotes-1, 0)
		}
		w.endLine(2)
	case atom.Ul, atom.Ol, atom.Li:
		w.list(tag, opens)
	case atom.Script, atom.Style:
		if w.lossy = true; opens && w.hidden == 0 {
			w.hidden = tag
		} else if !opens && w.hidden == tag {
			w.hidden = 0
		}
	case atom.A:
		if opens {
			w.links++
		}
	case atom.Img, atom.Iframe, atom.Video, atom.Audio, atom.Embed:
		if opens {
			w.links++
			w.text(sanitize.Placeholder)
		}
	default:
		return slices.Contains(inlineTags, tag)
	}
	return true
}

func (w *textWriter) list(tag atom.Atom, opens bool) {
	last := len(w.lists) - 1
	switch {
	case tag == atom.Li && opens && last >= 0 && w.lists[last] > 0:
		w.marker = strconv.Itoa(w.lists[last]) + ". "
		w.lists[last]++
	case tag == atom.Li && opens:
		w.marker = "- "
	case tag == atom.Ol && opens:
		w.lists = append(w.lists, 1)
	case tag == atom.Ul && opens:
		w.lists = append(w.lists, 0)
	case tag != atom.Li && last >= 0:
		w.lists = w.lists[:last]
	}
	if w.endLine(1); tag != atom.Li && min(last+1, len(w.lists)) == 0 {
		w.endLine(2)
	}
}

func (w *textWriter) endLine(breaks int) { w.breaks, w.fresh = max(w.breaks, breaks), true }

func (w *textWriter) text(s string) {
	if w.hidden != 0 {
		return
	}
	for line := range strings.Lines(s) {
		indented := strings.TrimRight(line, " \t\r\n")
		words := strings.TrimLeft(indented, " \t")
		if words != "" {
			w.space = append(w.space, indented[:len(indented)-len(words)]...)
			w.write(words)
		}
		if !strings.HasSuffix(line, "\n") {
			w.space = append(w.space, line[len(indented):]...)
			continue
		}
		if !w.fresh {
			w.breaks++
		}
		w.space, w.fresh = w.space[:0], false
	}
}

func (w *textWriter) write(words string) {
	quotes := min(w.quotes, maxDepth)
	first := w.out.Len() == 0
	if w.breaks > 0 && !first {
		w.out.WriteString("\n")
		if w.breaks > 1 {
			w.out.WriteString(strings.TrimSpace(strings.Repeat("> ", min(quotes, w.quoted))) + "\n")
		}
	}
	if w.breaks > 0 || first {
		w.out.WriteString(strings.Repeat("> ", quotes))
		if w.marker != "" {
			w.out.WriteString(strings.Repeat("  ", min(max(len(w.lists)-1, 0), maxDepth)) + w.marker)
		}
		if !w.pre {
			w.space = w.space[:0]
		}
	}
	w.out.Write(w.space)
	w.out.WriteString(words)
	w.breaks, w.space, w.marker, w.fresh, w.quoted = 0, w.space[:0], "", false, quotes
}

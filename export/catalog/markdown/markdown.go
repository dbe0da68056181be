// Package markdown prepares the owner's Markdown for the catalog, and puts plain
// text into Markdown safely. It is pure.
package markdown

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const excerptLength = 200 // characters

// Document is a parsed page.
type Document struct {
	source []byte
	root   ast.Node
	start  int // of the body in source
}

// Parse reads Markdown with Unix line ends.
func Parse(body string) Document {
	source := []byte(body + "\n")
	p := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
	return Document{source: source, root: p.Parse(text.NewReader(source))}
}

// HTML renders Markdown for a preview. Raw HTML and script links are left out.
func HTML(body string) (string, error) {
	var page strings.Builder
	err := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Convert([]byte(body), &page)
	return page.String(), err
}

// Heading returns the text of the first top-level heading, and the document
// without that heading if it opens with it.
func (d Document) Heading() (title string, rest Document) {
	for n := d.root.FirstChild(); n != nil; n = n.NextSibling() {
		h, ok := n.(*ast.Heading)
		if !ok || h.Level != 1 || h.Lines().Len() == 0 {
			continue
		}
		if n.PreviousSibling() == nil {
			end := d.lineEnd(h.Lines().At(h.Lines().Len()-1).Stop - 1)
			if !bytes.HasPrefix(bytes.TrimSpace(d.source[:end]), []byte("#")) { // underlined
				end = d.lineEnd(end)
			}
			d.start = min(end, len(d.source)-1)
		}
		return headingID.ReplaceAllString(d.plain(h), ""), d
	}
	return "", d
}

var headingID = regexp.MustCompile(`\s*\{:?\s*#[^{}]*\}$`)

func (d Document) lineEnd(from int) int { return from + bytes.IndexByte(d.source[from:], '\n') + 1 }

// Excerpt returns the start of the first paragraph of prose, as plain text.
func (d Document) Excerpt() string {
	for n := d.root.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() != ast.KindParagraph {
			continue
		}
		prose := d.plain(n)
		if prose != "" && !strings.ContainsAny(prose[:1], "{|!:[") && !strings.Contains(prose, "{{") && !strings.Contains(prose, "{%") {
			return Shorten(prose, excerptLength)
		}
	}
	return ""
}

func (d Document) plain(n ast.Node) string {
	var words strings.Builder
	_ = ast.Walk(n, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.AutoLink:
			words.Write(n.Label(d.source))
		case *ast.Text:
			if n.IsRaw() {
				words.Write(n.Value(d.source))
			} else {
				words.WriteString(html.UnescapeString(string(util.UnescapePunctuations(n.Value(d.source)))))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				words.WriteByte(' ')
			}
		}
		return ast.WalkContinue, nil
	})
	return Line(words.String())
}

var openingFence = regexp.MustCompile("^ {0,3}(`{3,}|~{3,})")

// Body returns the document's Markdown.
func (d Document) Body() string { return string(d.source[d.start : len(d.source)-1]) }

// Close trims what Body or Replace returned, and closes a fence that the document
// leaves open, so that it cannot swallow what follows it in an export.
func (d Document) Close(body string) string {
	if block, ok := d.root.LastChild().(*ast.FencedCodeBlock); ok {
		start := bytes.LastIndexByte(d.source[:block.Pos()], '\n') + 1
		end := d.lineEnd(start)
		if lines := block.Lines(); lines.Len() > 0 {
			end = lines.At(lines.Len() - 1).Stop
		}
		if fence := openingFence.FindSubmatch(d.source[start:]); fence != nil && len(bytes.TrimSpace(d.source[end:])) == 0 {
			body = strings.TrimRight(body, "\n") + "\n" + string(fence[1])
		}
	}
	return Trim(body)
}

// Trim drops the blank lines around a body, and keeps the first line's indentation.
func Trim(body string) string {
	body = strings.TrimRight(body, " \t\n")
	blank := len(body) - len(strings.TrimLeft(body, " \t\n"))
	return body[strings.LastIndexByte(body[:blank], '\n')+1:]
}

// verbatim matches the template tags that show their content as code.
var verbatim = regexp.MustCompile(`(?s)\{%-?\s*highlight\b.*?endhighlight\s*-?%\}|\{\{<\s*highlight\b.*?/\s*highlight\s*>\}\}`)

// Replace returns the body with each match of pattern that starts outside code
// replaced. The function gets the match and its groups.
func (d Document) Replace(pattern *regexp.Regexp, replace func(groups []string) string) string {
	body := string(d.source[:len(d.source)-1])
	var (
		out     strings.Builder
		code    = d.code()
		written = d.start
	)
	for at := d.start; at < len(body); {
		match := pattern.FindStringSubmatchIndex(body[at:])
		if match == nil {
			break
		}
		start := at + match[0]
		for len(code) > 0 && code[0].Stop <= start {
			code = code[1:]
		}
		if len(code) > 0 && code[0].Start <= start {
			at = code[0].Stop
			continue
		}
		groups := make([]string, len(match)/2)
		for i := range groups {
			if match[2*i] >= 0 {
				groups[i] = body[at+match[2*i] : at+match[2*i+1]]
			}
		}
		out.WriteString(body[written:start])
		out.WriteString(replace(groups))
		at += match[1]
		written = at
	}
	return out.String() + body[written:]
}

// code returns the ranges of code blocks and spans, in order of their starts.
func (d Document) code() []text.Segment {
	var ranges []text.Segment
	_ = ast.Walk(d.root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if span, ok := n.(*ast.Text); ok && span.IsRaw() {
			ranges = append(ranges, span.Segment)
		} else if (n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock) && n.Lines().Len() > 0 {
			ranges = append(ranges, text.NewSegment(n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop))
		}
		return ast.WalkContinue, nil
	})
	if bytes.Contains(d.source, []byte("highlight")) {
		for _, match := range verbatim.FindAllIndex(d.source, -1) {
			ranges = append(ranges, text.NewSegment(match[0], match[1]))
		}
		slices.SortFunc(ranges, func(a, b text.Segment) int { return a.Start - b.Start })
	}
	return ranges
}

// Package markdown prepares the owner's Markdown for the catalog, and puts plain
// text into Markdown safely. It is pure.
package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	excerptLength = 200     // characters
	excerptTries  = 10      // paragraphs
	plainReach    = 4 << 10 // bytes
)

// Document is a parsed page.
type Document struct {
	source      []byte
	root        ast.Node
	definitions parser.Context // of its links
	start       int            // of the body in source
}

// Parse reads Markdown with Unix line ends. Within paragraphs it looks only for
// code and HTML; links and emphasis cost far more, and matter only to plain.
func Parse(body string) Document {
	d := Document{source: []byte(body + "\n"), definitions: parser.NewContext()}
	d.root = d.parse(d.source, util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 400))
	return d
}

func (d Document) parse(source []byte, inline ...util.PrioritizedValue) ast.Node {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(inline...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	).Parse(text.NewReader(source), parser.WithContext(d.definitions))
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
	for n, tries := d.root.FirstChild(), 0; n != nil && tries < excerptTries; n = n.NextSibling() {
		if n.Kind() != ast.KindParagraph {
			continue
		}
		tries++
		prose := d.plain(n)
		if prose != "" && !strings.ContainsAny(prose[:1], "{|!:[") && !strings.Contains(prose, "{{") && !strings.Contains(prose, "{%") {
			return Shorten(prose, excerptLength)
		}
	}
	return ""
}

// plain returns the start of a heading or paragraph without its markup.
func (d Document) plain(block ast.Node) string {
	// The letter keeps a heading such as "1. Start" from being read as a list.
	source := append([]byte("x "), block.Lines().Value(d.source)...)
	source = bytes.ToValidUTF8(source[:min(len(source), plainReach)], nil)
	var words strings.Builder
	_ = ast.Walk(d.parse(source, parser.DefaultInlineParsers()...), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.AutoLink:
			words.Write(n.Label(source))
		case *ast.Text:
			if n.IsRaw() {
				words.Write(n.Value(source))
			} else {
				words.WriteString(html.UnescapeString(string(util.UnescapePunctuations(n.Value(source)))))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				words.WriteByte(' ')
			}
		}
		return ast.WalkContinue, nil
	})
	return Line(strings.TrimPrefix(words.String(), "x"))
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

// Replace returns the body with each match of pattern outside code replaced. The
// function gets the match and its groups.
func (d Document) Replace(pattern *regexp.Regexp, replace func(groups []string) string) string {
	body, masked := d.Body(), bytes.Clone(d.source)
	for _, code := range d.code() {
		clear(masked[code.Start:code.Stop])
	}
	var out strings.Builder
	written := 0
	for _, match := range pattern.FindAllSubmatchIndex(masked[d.start:len(masked)-1], -1) {
		groups := make([]string, len(match)/2)
		for i := range groups {
			groups[i] = body[max(match[2*i], 0):max(match[2*i+1], 0)]
		}
		out.WriteString(body[written:match[0]])
		out.WriteString(replace(groups))
		written = match[1]
	}
	return out.String() + body[written:]
}

// code returns the ranges of code blocks and spans.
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
	}
	return ranges
}

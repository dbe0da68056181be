package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// xmlReader walks an XML export. Exporters write control bytes, HTML entities and
// bare markup that encoding/xml refuses, so it is built on the HTML tokenizer.
// Names are local and in lower case. After an error, every walk ends at once.
type xmlReader struct {
	z       *html.Tokenizer
	kind    html.TokenType
	raw     []byte // the current token
	name    string // if it is a tag
	line    int
	charset encoding.Encoding // as declared
	err     error
}

var declaredCharset = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<\?xml [^>]*encoding\s*=\s*["']([\w-]+)`) })

func (a *archive) readXML(r io.Reader) error {
	x := &xmlReader{z: html.NewTokenizer(r), line: 1}
	x.z.AllowCDATA(true)
	x.z.SetMaxBuf(maxRecord)
	documents := 0
	for x.next() {
		switch {
		case x.opens() && x.name == "disqus":
			documents++
			a.readDisqus(x)
		case x.opens() && x.name == "rss":
			documents++
			if !a.readWordPress(x) && x.err == nil {
				return ErrUnknown
			}
		case x.opens() && documents == 0:
			return ErrUnknown
		case documents == 0:
			if match := declaredCharset().FindSubmatch(x.raw); match != nil {
				x.charset, _ = htmlindex.Get(string(match[1]))
			}
		}
	}
	switch {
	case !errors.Is(x.err, io.EOF):
		return x.err
	case documents == 0:
		return ErrTruncated
	}
	return nil
}

func (x *xmlReader) next() bool {
	if x.err != nil {
		return false
	}
	x.kind, x.name = x.z.Next(), ""
	x.raw = append(x.raw[:0], x.z.Raw()...) // TagName changes the tokenizer's copy
	x.line += bytes.Count(x.raw, []byte("\n"))
	switch x.kind {
	case html.ErrorToken:
		if x.err = x.z.Err(); errors.Is(x.err, html.ErrBufferExceeded) {
			x.err = ErrTooLarge
		}
	case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
		x.z.NextIsNotRawText()
		if x.kind == html.StartTagToken && bytes.HasSuffix(x.raw, []byte("/>")) {
			x.kind = html.SelfClosingTagToken // HTML would give the slash to an unquoted value
		}
		name, _ := x.z.TagName()
		x.name = string(name[bytes.IndexByte(name, ':')+1:])
	}
	return x.err == nil
}

func (x *xmlReader) opens() bool {
	return x.kind == html.StartTagToken || x.kind == html.SelfClosingTagToken
}

// within moves to the next token of the element, and reports false at its end.
func (x *xmlReader) within(element string) bool {
	if !x.next() && errors.Is(x.err, io.EOF) {
		x.err = ErrTruncated
	}
	return x.err == nil && (x.kind != html.EndTagToken || x.name != element)
}

// children yields the name of each child of the current element. A child that the
// loop does not read is passed over.
func (x *xmlReader) children(yield func(string) bool) {
	if x.kind != html.StartTagToken {
		return
	}
	for element := x.name; x.within(element); {
		if x.kind == html.EndTagToken {
			line := x.line
			if x.err = ErrTruncated; x.z.Next() != html.ErrorToken {
				x.err = fmt.Errorf("%w: the XML closes an element at line %d that is not open", ErrDamaged, line)
			}
		}
		if x.opens() && !yield(x.name) {
			return
		}
		if x.kind == html.StartTagToken {
			x.content(nil)
		}
	}
}

// content reads to the end of the current element, collecting its text if asked to.
// Tags inside it count as text.
func (x *xmlReader) content(text *[]byte) {
	element := x.name
	for depth := 1; depth > 0; {
		if !x.within(element) {
			if depth--; x.err != nil {
				return
			}
		} else if x.kind == html.StartTagToken && x.name == element {
			depth++
		}
		if text == nil || depth == 0 || x.kind == html.CommentToken {
			continue
		}
		if data, literal := bytes.CutPrefix(x.raw, []byte("<![CDATA[")); literal {
			*text = append(*text, bytes.TrimSuffix(data, []byte("]]>"))...)
		} else {
			*text = append(*text, html.UnescapeString(string(x.raw))...)
		}
		if len(*text) > maxRecord {
			x.err = ErrTooLarge
		}
	}
}

// text returns the content of the current element, without white space around it.
func (x *xmlReader) text() string {
	var text []byte
	if x.kind == html.StartTagToken {
		x.content(&text)
	}
	// WordPress writes UTF-8 wherever it can, whatever the blog's declared charset.
	if x.charset != nil && !utf8.Valid(text) {
		if decoded, err := x.charset.NewDecoder().Bytes(text); err == nil {
			text = decoded
		}
	}
	return strings.ReplaceAll(string(bytes.Trim(text, " \t\r\n")), "\r\n", "\n")
}

// word returns a keyword such as "true" or "publish".
func (x *xmlReader) word() string { return strings.ToLower(x.text()) }

// id returns the current element's id attribute, in any namespace.
func (x *xmlReader) id() string {
	for more := true; more; {
		var name, value []byte
		if name, value, more = x.z.TagAttr(); string(name[bytes.IndexByte(name, ':')+1:]) == "id" {
			return string(bytes.Trim(value, " /"))
		}
	}
	return ""
}

package folder

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"postern/export/catalog/markdown"
)

const (
	maxFile        = 16 << 20
	maxFrontMatter = 256 << 10
	maxSettings    = 1 << 20
	maxNesting     = 200
)

// document is one Markdown file on its way to becoming a page.
type document struct {
	file string // in the project
	name string // in its content root
	root root

	head  string // the front matter as written
	front table
	body  string

	language           string
	published, updated time.Time
	address            string
	section            string // the folder or collection that groups it
	index              bool   // it is its folder's own page
	linksFromFile      bool   // relative links start at the file, not at the address
}

// dir is the document's folder in its root, or "" at the top.
func (d *document) dir() string { return path.Dir("/" + d.name)[1:] }

// folders lists the document's folder and those above it, up to "".
func (d *document) folders() []string {
	dirs := []string{d.dir()}
	for dir := d.dir(); dir != ""; dirs = append(dirs, dir) {
		dir = path.Dir("/" + dir)[1:]
	}
	return dirs
}

// stem is the file's name without its extension.
func (d *document) stem() string { return strings.TrimSuffix(path.Base(d.name), path.Ext(d.name)) }

// fault points at the line where a key of the front matter is set.
func (d *document) fault(key, format string, args ...any) *Fault {
	line := 1
	if at := regexp.MustCompile(`(?im)^[ \t"']*` + regexp.QuoteMeta(key) + `[ \t"']*[:=]`).FindStringIndex(d.head); at != nil {
		line = lineAt(d.head, at[0])
	}
	return &Fault{File: d.file, Line: line, Problem: fmt.Sprintf(format, args...)}
}

// readText returns a file as UTF-8 with Unix line ends.
func readText(files fs.FS, name string) (string, *Fault) {
	file, err := files.Open(name)
	if err != nil {
		return "", &Fault{File: name, Problem: err.Error()}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return "", &Fault{File: name, Problem: "the file is larger than 16 MiB"}
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", &Fault{File: name, Problem: err.Error()}
	}
	text := markdown.Lines(string(data))
	number := 0
	for line := range strings.Lines(text) {
		switch number++; {
		case !usable(line):
			return "", &Fault{File: name, Line: number, Problem: "this is not UTF-8 text; save the file as UTF-8"}
		case nesting(line) > maxNesting:
			return "", &Fault{File: name, Line: number, Problem: "quotes or lists are nested more than 200 deep"}
		}
	}
	return text, nil
}

// nesting counts the markers of quotes and lists that open a line. Parsing takes
// the square of that.
func nesting(line string) int {
	markers := line[:len(line)-len(strings.TrimLeft(line, "> \t-*+.)0123456789"))]
	if len(markers) <= maxNesting {
		return 0
	}
	depth := strings.Count(markers, ">")
	for _, marker := range []string{"- ", "* ", "+ ", ". ", ") "} {
		depth += strings.Count(markers, marker)
	}
	return depth
}

func usable(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

var jsonStart = regexp.MustCompile(`^\{\s*"`)

// split parts the front matter from the body.
func (d *document) split(text string) *Fault {
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	first, rest, _ := strings.Cut(text[start:], "\n")
	fence := strings.TrimSpace(first)
	var fault *Fault
	switch {
	case fence == "---" || fence == "+++":
		fault = d.splitFenced(text, fence, len(text)-len(rest))
	case jsonStart.MatchString(text[start:]):
		var (
			value any
			end   int
		)
		value, end, fault = decodeJSON(text, maxFrontMatter)
		d.front, _ = value.(table)
		d.head, d.body = text[:end], text[end:]
	default:
		d.body = text
	}
	if fault != nil {
		fault.File = d.file
	}
	return fault
}

func (d *document) splitFenced(text, fence string, start int) *Fault {
	opened, end := lineAt(text, start-1), start
	for line := range strings.Lines(text[start:]) {
		if closing := strings.TrimRight(line, " \t\n"); closing != fence && (closing != "..." || fence != "---") {
			end += len(line)
			continue
		}
		if end-start > maxFrontMatter {
			return &Fault{Line: opened, Problem: "the front matter is larger than 256 KiB"}
		}
		format := ".yaml"
		if fence == "+++" {
			format = ".toml"
		}
		var fault *Fault
		d.head, d.body = text[:end], text[end+len(line):]
		if d.front, fault = decode(format, text[start:end]); fault != nil {
			fault.Line = opened + max(1, min(fault.Line, strings.Count(text[start:end], "\n")))
		}
		return fault
	}
	return &Fault{Line: opened, Problem: "the front matter that opens here has no closing " + fence}
}

// withheld returns why the author keeps the page from the public, or "".
func (d *document) withheld() (string, *Fault) {
	if _, known := truth(d.front.text("draft")); !known && d.front.text("draft") != "" {
		return "", d.fault("draft", "draft is %q; write true or false", d.front.text("draft"))
	}
	build := d.front.table("build").inherit(d.front.table("_build"))
	switch {
	case d.front.is("draft", true), d.front.is("published", false), strings.EqualFold(d.front.text("status"), "draft"):
		return "draft", nil
	case d.front.is("postern", true):
		return "", nil
	case d.front.is("postern", false):
		return "postern: false", nil
	case d.front.is("private", true), d.front.is("unlisted", true), d.front.is("hidden", true), d.front.text("password") != "":
		return "private or unlisted", nil
	case d.front.is("headless", true), build.is("render", false), build.text("render") == "never", build.text("render") == "link":
		return "not rendered", nil
	case d.front.text("redirect_to") != "":
		return "a redirect", nil
	}
	return "", nil
}

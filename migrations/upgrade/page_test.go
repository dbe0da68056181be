package upgrade

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// element is a page or a part of one, used as a browser without scripts would.
type element struct {
	in   *installation
	node *html.Node
}

func (in *installation) parse(a answer) element {
	in.t.Helper()
	node, err := html.Parse(strings.NewReader(a.body))
	must(in.t, err)
	return element{in, node}
}

func (in *installation) open(path string) element {
	in.t.Helper()
	return in.parse(in.get(path))
}

func (in *installation) evidence(id string) element {
	in.t.Helper()
	return in.open("/console/submissions/" + id)
}

func (e element) attr(name string) string {
	for _, attr := range e.node.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	return ""
}

// text is the element's words, with exact times in place of "just now".
func (e element) text() string {
	var words []string
	for node := range e.node.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(cmp.Or(element{e.in, node.Parent}.attr("datetime"), node.Data))...)
		}
	}
	return strings.Join(words, " ")
}

// all returns the elements inside that have a tag and hold a text.
func (e element) all(tag, holding string) []element {
	var found []element
	for node := range e.node.Descendants() {
		if part := (element{e.in, node}); node.Type == html.ElementNode && node.Data == tag && strings.Contains(part.text(), holding) {
			found = append(found, part)
		}
	}
	return found
}

func (e element) find(tag, holding string) element {
	e.in.t.Helper()
	found := e.all(tag, holding)
	if len(found) == 0 {
		e.in.t.Fatalf("%s shows no %s with %q in: %s", e.in.program, tag, holding, e.text())
	}
	return found[0]
}

func (e element) follow(label string) element {
	e.in.t.Helper()
	return e.in.open(e.find("a", label).attr("href"))
}

// form is what a button sends.
type form struct {
	action string
	values url.Values
}

// form collects a button's hidden fields, and more names and values in turn.
func (e element) form(label string, more ...string) form {
	e.in.t.Helper()
	button := e.find("button", label)
	var owner element
	if id := button.attr("form"); id != "" {
		forms := e.all("form", "")
		owner = forms[slices.IndexFunc(forms, func(f element) bool { return f.attr("id") == id })]
	}
	for node := range button.node.Ancestors() {
		if owner.node == nil && node.Data == "form" {
			owner = element{e.in, node}
		}
	}
	values := url.Values{button.attr("name"): {button.attr("value")}}
	for _, input := range owner.all("input", "") {
		if input.attr("type") == "hidden" {
			values.Add(input.attr("name"), input.attr("value"))
		}
	}
	for pair := range slices.Chunk(more, 2) {
		values.Add(pair[0], pair[1])
	}
	return form{cmp.Or(button.attr("formaction"), owner.attr("action")), values}
}

// sendForm returns the page that a form leads to.
func (in *installation) sendForm(f form) element {
	in.t.Helper()
	a := in.send(http.MethodPost, f.action, f.values.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	if a.status == http.StatusSeeOther {
		return in.open(a.header.Get("Location"))
	}
	return in.parse(a)
}

func (e element) press(label string, more ...string) element {
	e.in.t.Helper()
	return e.in.sendForm(e.form(label, more...))
}

// says fails the test unless a paragraph holds the text.
func (e element) says(text string) element {
	e.in.t.Helper()
	e.find("p", text)
	return e
}

package main

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"postern/moderation"
)

// screen is a console page, or a part of one, used as a browser without scripts would.
type screen struct {
	by   *staff
	node *html.Node
}

func (s *staff) read(r reply) screen {
	s.g.t.Helper()
	if r.status == http.StatusSeeOther {
		r = s.follow(r)
	}
	node, err := html.Parse(strings.NewReader(r.body))
	must(s.g.t, err)
	return screen{s, node}
}

func (s *staff) see(path string) screen {
	s.g.t.Helper()
	r := s.get(path)
	if r.status != http.StatusOK {
		s.g.t.Fatalf("%s: %d %s", path, r.status, s.read(r).text())
	}
	return s.read(r)
}

func (s screen) attr(name string) string {
	if i := slices.IndexFunc(s.node.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return s.node.Attr[i].Val
	}
	return ""
}

func (s screen) text() string {
	var text strings.Builder
	for node := range s.node.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// all finds the elements with a tag, or an id if what starts with "#", that hold a text.
func (s screen) all(what, holding string) []screen {
	var found []screen
	for node := range s.node.Descendants() {
		part := screen{s.by, node}
		if node.Type == html.ElementNode && (node.Data == what || "#"+part.attr("id") == what) && strings.Contains(part.text(), holding) {
			found = append(found, part)
		}
	}
	return found
}

func (s screen) find(what, holding string) screen {
	s.by.g.t.Helper()
	found := s.all(what, holding)
	if len(found) == 0 {
		s.by.g.t.Fatalf("no %s holds %q in: %s", what, holding, s.text())
	}
	return found[0]
}

func (s screen) cards() []screen { return s.all("article", "") }

func (s screen) card(holding string) screen {
	s.by.g.t.Helper()
	return s.find("article", holding)
}

// pick is the value of the first checkbox.
func (s screen) pick() string {
	inputs := s.all("input", "")
	return inputs[slices.IndexFunc(inputs, func(input screen) bool { return input.attr("type") == "checkbox" })].attr("value")
}

func (s screen) link(label string) screen {
	s.by.g.t.Helper()
	return s.by.see(strings.TrimPrefix(s.find("a", label).attr("href"), s.by.g.console.Path("")))
}

// submit sends a button's form with its hidden fields, and more names and values in turn.
func (s screen) submit(label string, more ...string) reply {
	s.by.g.t.Helper()
	button := s.find("button", label)
	form := button
	for node := range button.node.Ancestors() {
		if form.node = node; node.Data == "form" {
			break
		}
	}
	if id := button.attr("form"); id != "" {
		form = form.find("#"+id, "")
	}
	values := url.Values{button.attr("name"): {button.attr("value")}}
	for _, input := range form.all("input", "") {
		if input.attr("type") == "hidden" {
			values.Add(input.attr("name"), input.attr("value"))
		}
	}
	for pair := range slices.Chunk(more, 2) {
		values.Add(pair[0], pair[1])
	}
	action := button.attr("formaction")
	if action == "" {
		action = form.attr("action")
	}
	return s.by.g.do(http.MethodPost, action, values.Encode(), "Cookie", s.by.cookie(), "Content-Type", "application/x-www-form-urlencoded")
}

func (s screen) press(label string, more ...string) screen {
	s.by.g.t.Helper()
	return s.by.read(s.submit(label, more...))
}

// says fails the test unless the page's notice holds the text.
func (s screen) says(text string) screen {
	s.by.g.t.Helper()
	s.find("#notices", "").find("p", text)
	return s
}

// arrive posts comments from strangers, and waits until the lists show them.
func (g *gateway) arrive(posts ...fields) {
	g.t.Helper()
	for _, post := range posts {
		from, _ := post["from"].(string)
		if from == "" {
			from = stranger()
		}
		if post["page"] == nil {
			post["page"] = "/p"
		}
		if r := g.post(from, post); r.status != http.StatusAccepted {
			g.t.Fatalf("post: %d %s", r.status, r.body)
		}
	}
	must(g.t, g.triage.CatchUp(g.t.Context()))
}

func (g *gateway) wantTally(want moderation.Tally) {
	g.t.Helper()
	got, err := g.store.Tally(g.t.Context(), nil)
	if err != nil || got != want {
		g.t.Fatalf("the store holds %+v, want %+v (%v)", got, want, err)
	}
}

// idOf returns the submission that a card shows.
func idOf(card screen) string { return strings.TrimPrefix(card.attr("id"), "s-") }

func wantStatus(t *testing.T, what string, r reply, status int) {
	t.Helper()
	if r.status != status {
		t.Errorf("%s: got %d, want %d", what, r.status, status)
	}
}

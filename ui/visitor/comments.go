package visitor

import (
	"cmp"
	"html"
	"html/template"
	"strings"
	"time"

	"postern/moderation"
)

// commentsHTML writes comments in the order given, with all replies one level
// deep. Each gets a reply link if there is a thread link to base it on.
//
// This is the one piece of markup outside the templates, which would take most
// of the time of a cache miss. Every name, text and link in it passes through
// html.EscapeString, into text or a quoted attribute.
func commentsHTML(v view, comments []moderation.Comment, thread string) template.HTML {
	var b strings.Builder
	b.Grow(640 * len(comments))
	write := func(parts ...string) {
		for _, part := range parts {
			b.WriteString(part)
		}
	}
	say := func(key string) string { return html.EscapeString(v.say(key)) }
	staff, reply, anonymous := say("staff"), say("reply"), say("anonymous")
	thread = html.EscapeString(thread)

	var authors []string // of this comment's ancestors, then its own
	for i := range comments {
		c, id := &comments[i], string(comments[i].ID)
		authors = append(authors[:min(c.Depth, len(authors))], cmp.Or(html.EscapeString(c.Name.Reveal()), anonymous))
		write(`<article id="postern-`, id, `"`)
		if c.Gone {
			write(`><p class="quiet">`, say("gone"), `</p>`)
			authors[len(authors)-1] = ""
		} else {
			// A name is text inside <bdi>, so it can give itself neither the label nor the badge.
			if c.Origin == moderation.FromStaff || c.Origin == moderation.FromAssistant {
				write(` aria-label="`, staff, `"><header><mark>`, staff, `</mark> `)
			} else {
				write(`><header>`)
			}
			moment := c.Created.UTC().Format(time.RFC3339)
			day, _, _ := strings.Cut(moment, "T")
			write(`<bdi>`, authors[len(authors)-1], `</bdi> <a href="#postern-`, id, `"><time datetime="`, moment, `">`, day, `</time></a>`)
			if len(authors) > 2 && authors[len(authors)-2] != "" {
				write(` <a href="#postern-`, string(c.Parent), `">`, say("replying"), ` <bdi>`, authors[len(authors)-2], `</bdi></a>`)
			}
			write(`</header><p dir="auto">`, html.EscapeString(c.Text.Reveal()), `</p>`)
			if thread != "" {
				write(`<a class="answer" href="`, thread, `&amp;reply=`, id, `">`, reply, `</a>`)
			}
		}
		if len(authors) > 1 {
			write("</article>")
		}
		if i+1 == len(comments) || comments[i+1].Depth == 0 {
			write("</article>\n")
		}
	}
	return template.HTML(b.String())
}

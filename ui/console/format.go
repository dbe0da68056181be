package console

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"
)

// funcs are listed at Console.Pages.
func (con *Console) funcs() template.FuncMap {
	asset := func(name string) string { return con.Path("/assets/" + string(con.assets) + "/" + name) }
	return template.FuncMap{
		"path":  con.Path,
		"asset": asset,
		"icon": func(name string) template.HTML {
			return template.HTML(`<svg class="icon" aria-hidden="true"><use href="` +
				template.HTMLEscapeString(asset("icons.svg")+"#"+name) + `"/></svg>`)
		},
		"ago":    func(t time.Time) template.HTML { return timeElement(t, Ago(con.Now().Sub(t))) },
		"date":   func(t time.Time) template.HTML { return timeElement(t, t.UTC().Format(dateLayout)) },
		"number": Number,
		"plural": Plural,
	}
}

const dateLayout = "2 Jan 2006, 15:04 UTC"

func timeElement(t time.Time, text string) template.HTML {
	t = t.UTC()
	return template.HTML(`<time datetime="` + t.Format(time.RFC3339) + `" title="` + t.Format(dateLayout) + `">` + text + `</time>`)
}

// Ago words the time since something, or until it if negative.
func Ago(since time.Duration) string {
	switch {
	case since <= -time.Minute:
		return "in " + Span(-since)
	case since < time.Minute:
		return "just now"
	}
	return Span(since) + " ago"
}

// Span words a duration in one unit.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		return Plural(int(d.Round(time.Hour)/time.Hour), "hour")
	case d < 730*day:
		return Plural(int(d.Round(day)/day), "day")
	}
	return Plural(int(d/(365*day)), "year")
}

// Number groups the thousands of a count.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Plural counts an English noun.
func Plural(n int, noun string) string {
	if stem, ok := strings.CutSuffix(noun, "y"); ok && n != 1 && strings.TrimRight(stem, "aeou") == stem {
		noun = stem + "ies"
	} else if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

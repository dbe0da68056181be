package importer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"postern/intake/page"
	"postern/internal/reader"
	"postern/internal/site"
)

// Paths maps old addresses to new ones. A rule takes a page and all below it, and
// may name parts, as in /:year/:month/:slug.html. The rule that spells out the most
// of an address wins.
type Paths struct {
	keys     []string
	rules    []*rule
	literals map[string]*rule
	patterns []*rule
}

type rule struct {
	spelling string
	new      string
	fixed    int            // length of the old address without its named parts
	pattern  *regexp.Regexp // nil if it names none
	used     bool
}

var (
	namedPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:([a-z]+)`) })
	twoSides  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\S+?)(?:\s*[=,]\s*|\s+)((?:/|https?://)\S*)$`) })
)

// NewPaths returns an empty mapping for a site whose pages have these query keys.
func NewPaths(pageKeys []string) *Paths { return &Paths{keys: pageKeys, literals: map[string]*rule{}} }

// Add takes a rule: two paths or URLs, with "=", a comma or white space between them.
func (p *Paths) Add(spelling string) error {
	sides := twoSides().FindStringSubmatch(strings.TrimSpace(spelling))
	if sides == nil {
		return errors.New("write the old path and the new one, as in /blog=/posts")
	}
	on := &site.Site{PageKeys: p.keys}
	from, fromErr := page.Typed(sides[1], on, nil)
	to, toErr := page.Typed(sides[2], on, nil)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	old := from.Reveal()
	if strings.Contains(sides[1], "?") && !strings.Contains(old, "?") {
		return errors.New("the old address has a query whose keys do not identify a page; list them in --page-key")
	}
	r := &rule{spelling: sides[0], new: to.Reveal(), fixed: len(namedPart().ReplaceAllString(old, ""))}
	names := namedPart().FindAllString(old, -1)
	for _, name := range namedPart().FindAllString(r.new, -1) {
		if !slices.Contains(names, name) {
			return errors.New("the new path uses " + name + ", which the old one does not name")
		}
	}
	if len(names) > 0 {
		r.pattern = regexp.MustCompile("^" + namedPart().ReplaceAllString(regexp.QuoteMeta(old), `(?P<$1>[^/?]+?)`) + `([/?].*)?$`)
		r.new = namedPart().ReplaceAllString(strings.ReplaceAll(r.new, "$", "$$"), `$${$1}`)
		p.patterns = append(p.patterns, r)
	} else if earlier := p.literals[old]; earlier == nil {
		p.literals[old] = r
	} else if earlier.new == r.new {
		return nil
	} else {
		return errors.New("an earlier rule sends the same path elsewhere")
	}
	p.rules = append(p.rules, r)
	return nil
}

// Unused returns the rules that no comment's address has matched.
func (p *Paths) Unused() (spellings []string) {
	for _, r := range p.rules {
		if !r.used {
			spellings = append(spellings, r.spelling)
		}
	}
	return spellings
}

func (p *Paths) apply(address reader.Text) (reader.Text, error) {
	if p == nil {
		return address, nil
	}
	old := address.Reveal()
	best, mapped := p.longestLiteral(old)
	for _, r := range p.patterns {
		if best != nil && r.fixed <= best.fixed {
			continue
		}
		if match := r.pattern.FindStringSubmatchIndex(old); match != nil {
			best, mapped = r, string(r.pattern.ExpandString(nil, r.new, old, match))
			if rest := match[len(match)-2]; rest >= 0 {
				mapped += old[rest:]
			}
		}
	}
	if best == nil {
		return address, nil
	}
	best.used = true
	return page.Parse(mapped, p.keys)
}

func (p *Paths) longestLiteral(old string) (*rule, string) {
	for end := len(old); end > 0; end = strings.LastIndexAny(old[:end], "/?") {
		if r := p.literals[old[:end]]; r != nil {
			return r, r.new + old[end:]
		}
	}
	if r := p.literals["/"]; r != nil {
		return r, r.new + old
	}
	return nil, ""
}

package config

import (
	"cmp"
	"fmt"
	"regexp"

	"golang.org/x/text/language"

	"postern/internal/site"
)

// Site is one [[site]] table. Limits, page keys and language default to the
// default site's.
type Site struct {
	Name         string   `toml:"name" json:"name"`
	Origin       []string `toml:"origin" json:"origin"`
	SiteURL      string   `toml:"site-url" json:"site-url"`
	PageKey      []string `toml:"page-key" json:"page-key"`
	Language     string   `toml:"language" json:"language"`
	MaxChars     *int     `toml:"max-chars" json:"max-chars"`
	MaxUnbroken  *int     `toml:"max-unbroken" json:"max-unbroken"`
	PostsPerHour *int     `toml:"posts-per-hour" json:"posts-per-hour"`
}

var siteName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

func (s *Settings) checkSites(f *faults) {
	first := Site{site.DefaultName, s.Origin, s.SiteURL, s.PageKey, s.Language, &s.MaxChars, &s.MaxUnbroken, &s.PostsPerHour}
	s.Sites = site.Set{first.check(f, "--")}
	for _, more := range s.Tables.Site {
		prefix := fmt.Sprintf("[[site]] %q: ", more.Name)
		if !siteName.MatchString(more.Name) {
			f.add(prefix+"name", "must be 1 to 40 lower-case letters, digits, hyphens or underscores")
		} else if _, taken := s.Sites.Lookup(more.Name); taken {
			f.add(prefix+"name", "is taken; the default site's settings go at the top of the file")
		}
		if more.PageKey == nil {
			more.PageKey = first.PageKey
		}
		more.Language = cmp.Or(more.Language, first.Language)
		more.MaxChars = cmp.Or(more.MaxChars, first.MaxChars)
		more.MaxUnbroken = cmp.Or(more.MaxUnbroken, first.MaxUnbroken)
		more.PostsPerHour = cmp.Or(more.PostsPerHour, first.PostsPerHour)
		s.Sites = append(s.Sites, more.check(f, prefix))
	}
}

func (s Site) check(f *faults, prefix string) *site.Site {
	checked := &site.Site{
		Name: s.Name, PageKeys: s.PageKey, Language: s.Language,
		Limits: site.Limits{MaxChars: *s.MaxChars, MaxUnbroken: *s.MaxUnbroken, PostsPerHour: *s.PostsPerHour},
	}
	for _, entry := range s.Origin {
		origin, err := site.ParseOrigin(entry)
		if err != nil {
			f.add(prefix+"origin", "%q %v", entry, err)
		}
		checked.Origins = append(checked.Origins, origin)
		checked.URL = cmp.Or(checked.URL, origin)
	}
	if s.SiteURL != "" {
		if u, err := site.ParseURL(s.SiteURL); err != nil {
			f.add(prefix+"site-url", "%q %v", s.SiteURL, err)
		} else {
			checked.URL = u.String()
		}
	}
	if _, err := language.Parse(s.Language); s.Language != "" && err != nil {
		f.add(prefix+"language", "%q must be a language tag, as in de or pt-BR", s.Language)
	}
	for _, limit := range []struct {
		name        string
		value, most int
	}{{"max-chars", *s.MaxChars, 16_000}, {"max-unbroken", *s.MaxUnbroken, 16_000}, {"posts-per-hour", *s.PostsPerHour, 100_000_000}} {
		if limit.value < 1 || limit.value > limit.most {
			f.add(prefix+limit.name, "%d must be between 1 and %d", limit.value, limit.most)
		}
	}
	return checked
}

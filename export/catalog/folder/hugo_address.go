package folder

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// permalink returns the pattern that the settings give a page, or "".
func (h *hugo) permalink(d *document, settings table) string {
	for _, rule := range listOf[table](settings, "permalinks") {
		if rule.text("pattern") != "" && h.targets(d, rule.table("target")) {
			return rule.text("pattern")
		}
	}
	patterns, section := settings.table("permalinks"), cmp.Or(strings.ToLower(d.section), "/")
	if d.index {
		return patterns.table(h.kind(d)).text(section)
	}
	return cmp.Or(patterns.table("page").text(section), patterns.text(section))
}

func (h *hugo) address(d *document, all tree) (address string, err error) {
	language := cmp.Or(d.language, h.language)
	settings := h.in(language)
	own := ownAddress(d, "url")
	if pattern := cmp.Or(own, h.permalink(d, settings)); pattern != "" {
		address, err = h.expand(pattern, d, all)
	} else if dir, name := h.place(d); d.index {
		address = path.Join(dir, name)
	} else {
		address = path.Join(dir, cmp.Or(d.front.text("slug"), name))
	}
	if own == "" {
		address = h.urlize(address)
	}
	switch {
	case own != "" && path.Ext(own) != "":
	case own == "" && !d.index && (settings.is("uglyurls", true) || settings.table("uglyurls").is(d.section, true)):
		address = strings.TrimSuffix(address, "/") + ".html"
	case path.Ext(address) != ".html":
		address += "/"
	}
	if !strings.HasPrefix(own, "/") && (language != h.language || settings.is("defaultcontentlanguageinsubdir", true)) {
		address = language + "/" + address
	}
	return address, err
}

func (h *hugo) urlize(text string) string {
	if !h.settings.is("disablepathtolower", true) {
		text = strings.ToLower(text)
	}
	slug := slugify(text, `./\_#+~-@`, unicode.IsSpace)
	if strings.Contains(text, " -") || strings.Contains(text, "- ") { // a space beside a hyphen adds no second one
		slug = strings.NewReplacer("---", "-", "--", "-").Replace(slug)
	}
	return slug
}

var hugoToken = regexp.MustCompile(`:(\w+)(?:\[(\w*)(:?)(\w*)\])?`)

func (h *hugo) expand(pattern string, d *document, all tree) (address string, err error) {
	_, name := h.place(d)
	slug, title, at := d.front.text("slug"), strings.ReplaceAll(cmp.Or(d.front.text("title"), name), "/", "-"), d.published
	values := map[string]string{
		"year": at.Format("2006"), "month": at.Format("01"), "monthname": at.Format("January"), "day": at.Format("02"),
		"weekday": strconv.Itoa(int(at.Weekday())), "weekdayname": at.Format("Monday"), "yearday": strconv.Itoa(at.YearDay()),
		"title": title, "slug": cmp.Or(slug, title), "section": d.section,
		"filename": name, "contentbasename": name, "slugorfilename": cmp.Or(slug, name), "slugorcontentbasename": cmp.Or(slug, name),
	}
	address = hugoToken.ReplaceAllStringFunc(pattern, func(token string) string {
		m := hugoToken.FindStringSubmatch(token)
		value, known := values[m[1]]
		switch {
		case m[1] == "sections" || m[1] == "sectionslugs":
			value = path.Join(slice(h.sections(d, all, m[1] == "sectionslugs"), m[2], m[3] != "", m[4])...)
		case m[1] == "sectionslug":
			value = cmp.Or(h.sections(d, all, true)...)
		case !known:
			if value = at.Format(m[1]); value == m[1] && strings.Trim(m[1], "0123456789") != "" && len(m[1]) > 3 {
				err = fmt.Errorf("the permalink %q has an unknown token %s", pattern, token)
			}
		}
		return h.urlize(value)
	})
	return address, err
}

// sections lists a page's folders down to the last that is a section.
func (h *hugo) sections(d *document, all tree, slugs bool) []string {
	if d.section == "" {
		return nil
	}
	dirs := strings.Split(d.dir(), "/")
	names, depth := slices.Clone(dirs), 1
	for i := range dirs {
		if branch := h.bundle(d, all, path.Join(dirs[:i+1]...), "_index"); branch != nil {
			if depth = i + 1; slugs {
				names[i] = cmp.Or(branch.front.text("slug", "title"), dirs[i])
			}
		}
	}
	return names[:depth]
}

// slice applies the bounds of a token such as :sections[1:last].
func slice(all []string, from string, isRange bool, to string) []string {
	bound := func(text string, otherwise int) int {
		n, err := strconv.Atoi(text)
		if text == "last" {
			n = len(all) - 1
		} else if err != nil {
			n = otherwise
		}
		return max(0, min(n, len(all)))
	}
	start, end := bound(from, 0), bound(to, len(all))
	if from != "" && !isRange {
		end = min(start+1, len(all))
	}
	return all[start:max(start, end)]
}

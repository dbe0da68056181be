package folder

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// jekyll follows https://jekyllrb.com/docs/permalinks/. Its zero value has the default settings.
type jekyll struct {
	settings           table
	zone               *time.Location
	excluded, included []*regexp.Regexp
	defaults           []jekyllDefault // the most specific first
}

type jekyllDefault struct {
	path   *regexp.Regexp
	kind   string
	values table
}

func detectJekyll(files fs.FS) (*project, *Fault) {
	settings, fault := readSettings(files, "_config.yml", "_config.yaml", "_config.toml")
	if settings == nil || fault != nil {
		return nil, fault
	}
	j := jekyll{settings: settings, zone: zone(settings.text("timezone"))}
	for _, pattern := range append(listOf[string](settings, "exclude"), "vendor", cmp.Or(settings.text("destination"), "_site")) {
		j.excluded = append(j.excluded, under(strings.ReplaceAll(path.Clean(pattern), "*", "**")))
	}
	for _, pattern := range listOf[string](settings, "include") {
		j.included = append(j.included, under(path.Clean(pattern)))
	}
	defaults := listOf[table](settings, "defaults")
	slices.SortStableFunc(defaults, func(a, b table) int {
		a, b = a.table("scope"), b.table("scope")
		return cmp.Or(len(a.text("path"))-len(b.text("path")), min(len(a.text("type")), 1)-min(len(b.text("type")), 1))
	})
	for _, set := range slices.Backward(defaults) {
		scope := set.table("scope")
		j.defaults = append(j.defaults, jekyllDefault{under(cmp.Or(strings.Trim(scope.text("path"), "./"), "**")), scope.text("type"), set.table("values")})
	}
	source := path.Clean(settings.text("source"))
	if !fs.ValidPath(source) {
		source = "."
	}
	return &project{
		rules: j, generator: "Jekyll", roots: []root{{dir: source}}, zone: j.zone,
		title: settings.text("title", "name"), summary: settings.text("description", "tagline"),
		url: siteURL(settings.text("url") + settings.text("baseurl")), language: settings.text("lang", "locale"),
	}, nil
}

func (j jekyll) ignores(name string, dir bool) string {
	base := path.Base(name)
	switch {
	case anyMatches(j.included, name):
		return ""
	case anyMatches(j.excluded, name):
		return "excluded in the settings"
	case base == "_drafts":
		return "drafts"
	case !strings.HasPrefix(base, "_"), dir && (base == "_posts" || j.collection(base[1:]).is("output", true)):
		return ""
	}
	return "its name starts with _"
}

func (j jekyll) collection(label string) table {
	return j.settings.table("collections").table(strings.ToLower(label))
}

func isPost(d *document) bool { return strings.Contains("/"+d.name, "/_posts/") }

// locate returns a document's collection, or "pages", and the folders above and below it.
func (j jekyll) locate(d *document) (label, above, below string) {
	dir := "/" + d.dir() + "/"
	if collections := j.settings.text("collections_dir"); collections != "" {
		dir = strings.Replace(dir, "/"+path.Clean(collections)+"/_", "/_", 1)
	}
	if above, below, ok := strings.Cut(dir, "/_posts/"); ok {
		return "posts", above, below
	}
	if first, below, _ := strings.Cut(dir[1:], "/"); strings.HasPrefix(first, "_") && j.collection(first[1:]) != nil {
		return first[1:], "", below
	}
	return "pages", "", dir
}

func (j jekyll) prepare(d *document, all tree) string {
	label, _, _ := j.locate(d)
	switch {
	case label == "posts" && !datedName.MatchString(d.stem()):
		return "a post without a date in its name"
	case label == "pages" && d.head == "" && !folderPage(d, all) && d.stem() == strings.ToUpper(d.stem()) && d.stem() != strings.ToLower(d.stem()):
		return "a project file without front matter"
	case label == "pages":
		d.index = folderPage(d, all) && d.front.text("permalink") == ""
		d.section = strings.TrimPrefix(d.section, "_pages")
	default:
		d.section = label
	}
	for _, set := range j.defaults {
		if (set.kind == "" || set.kind == label) && set.path.MatchString(d.name) {
			d.front = d.front.inherit(set.values)
		}
	}
	return ""
}

// pattern returns the permalink that applies to a document of a collection.
func (j jekyll) pattern(d *document, label string) string {
	style := cmp.Or(j.settings.text("permalink"), "date")
	posts, suffix := style, ""
	switch style {
	case "date":
		posts = "/:categories/:year/:month/:day/:title:output_ext"
	case "pretty":
		posts = "/:categories/:year/:month/:day/:title/"
	case "ordinal":
		posts = "/:categories/:year/:y_day/:title:output_ext"
	case "weekdate":
		posts = "/:categories/:year/W:week/:short_day/:title:output_ext"
	case "none":
		posts = "/:categories/:title:output_ext"
	}
	if strings.HasSuffix(posts, "/") {
		suffix = "/"
	} else if strings.HasSuffix(posts, ":output_ext") {
		suffix = ".html"
	}
	switch own := cmp.Or(ownAddress(d, "permalink"), j.collection(label).text("permalink")); {
	case own != "":
		return own
	case label == "posts":
		return posts
	case label != "pages":
		return "/:collection/:path" + suffix
	case d.index:
		return "/:path/"
	}
	return "/:path/:basename" + suffix
}

var jekyllToken = regexp.MustCompile(`:[a-z]+(?:_[a-z]+)*`)

func (j jekyll) address(d *document, _ tree) (address string, err error) {
	label, above, below := j.locate(d)
	name, at := d.stem(), d.published
	if named := datedName.FindStringSubmatch(name); named != nil && label != "pages" {
		name = named[2]
	}
	if label != "pages" {
		below += d.stem()
	}
	if j.zone != nil {
		at = at.In(j.zone)
	}
	always := func(rune) bool { return true }
	slug := func(text string) string { return strings.ToLower(slugify(text, "", always)) }
	title := cmp.Or(d.front.text("slug"), name)
	categories := jekyllCategories(d, above)
	weekYear, week := at.ISOWeek()
	values := map[string]string{
		"collection": label, "path": below, "basename": d.stem(), "output_ext": ".html",
		"name": slug(d.stem()), "slug": slug(title), "title": slugify(title, "._~!$&'()+,;=@", always),
		"categories": strings.Join(categories, "/"), "slugified_categories": strings.ToLower(slugify(strings.Join(categories, "/"), "/", always)),
		"year": at.Format("2006"), "short_year": at.Format("06"), "month": at.Format("01"), "i_month": at.Format("1"),
		"short_month": at.Format("Jan"), "long_month": at.Format("January"), "day": at.Format("02"), "i_day": at.Format("2"),
		"y_day": at.Format("002"), "short_day": at.Format("Mon"), "long_day": at.Format("Monday"),
		"w_year": fmt.Sprint(weekYear), "week": fmt.Sprintf("%02d", week), "w_day": fmt.Sprint((int(at.Weekday())+6)%7 + 1),
		"hour": at.Format("15"), "minute": at.Format("04"), "second": at.Format("05"),
	}
	pattern := j.pattern(d, label)
	address = jekyllToken.ReplaceAllStringFunc(pattern, func(token string) string {
		value, known := values[token[1:]]
		if !known {
			err = fmt.Errorf("the permalink %q has an unknown placeholder %s", pattern, token)
		}
		return value
	})
	return address, err
}

// jekyllCategories lists the folders above _posts, and then the front matter's categories.
func jekyllCategories(d *document, above string) []string {
	named := listOf[string](d.front, "categories")
	if text := d.front.text("categories"); text != "" {
		named = strings.Fields(text)
	}
	var categories []string
	for _, category := range slices.Concat(strings.Split(above, "/"), listOf[string](d.front, "category"), named) {
		if category = strings.ToLower(category); category != "" && !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
	}
	return categories
}

package folder

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// Front matter keys of all four generators, the most specific first.
var (
	dateKeys    = []string{"date", "pubdate", "pubdatetime", "publishdate", "publish_date", "published_at", "publishedat", "published"}
	updatedKeys = []string{"lastmod", "last_modified_at", "updated", "updateddate", "updated_at", "moddatetime", "lastupdated", "modified"}
	expiryKeys  = []string{"expirydate", "unpublishdate"}

	datedName = regexp.MustCompile(`^(\d{4}-\d{1,2}-\d{1,2})[-_ ](.+)`)
)

// date sets the document's dates, and returns why they keep it out, or "".
func (d *document) date(zone *time.Location, now time.Time) (string, *Fault) {
	if parts := d.front.table("date"); parts != nil { // Material for MkDocs
		d.front = table{"date": parts["created"], "updated": parts["updated"]}.inherit(d.front)
	}
	published, fault1 := d.dates(dateKeys, zone)
	updated, fault2 := d.dates(updatedKeys, zone)
	expiry, fault3 := d.dates(expiryKeys, zone)
	if fault := cmp.Or(fault1, fault2, fault3); fault != nil {
		return "", fault
	}
	if named := datedName.FindStringSubmatch(d.stem()); named != nil && len(published) == 0 {
		day, err := time.ParseInLocation("2006-1-2", named[1], zone)
		if err != nil {
			return "", &Fault{File: d.file, Problem: "the file's name starts with a date that does not exist"}
		}
		published = append(published, day)
	}
	for _, at := range published {
		if at.After(now) {
			return "dated in the future", nil
		}
		d.published = cmp.Or(d.published, at)
	}
	if len(expiry) > 0 && !expiry[0].After(now) {
		return "expired", nil
	}
	d.updated = cmp.Or(updated...)
	return "", nil
}

func (d *document) dates(keys []string, zone *time.Location) ([]time.Time, *Fault) {
	var found []time.Time
	for _, key := range keys {
		text := d.front.text(key)
		if _, flag := truth(text); flag || text == "" {
			continue
		}
		at, err := parseDate(text, zone)
		if err != nil {
			return nil, d.fault(key, "%s %q %v; write it as in 2024-12-31", key, text, err)
		}
		if at.Year() > 1 { // Hugo writes year 1 for "none"
			found = append(found, at)
		}
	}
	return found, nil
}

var (
	errNoDate    = errors.New("is not a date")
	errAmbiguous = errors.New("could mean more than one day")

	yearLast    = regexp.MustCompile(`^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b,?(.*)`)
	yearFirst   = regexp.MustCompile(`^(\d{4}) ?[./年년-] ?(\d{1,2}) ?[./月월-] ?(\d{1,2})[日일.]?(.*)`)
	weekday     = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +`)
	ordinal     = regexp.MustCompile(`(?i)\b(\d{1,2})(?:st|nd|rd|th|\.)(?: of)?([ ,])`)
	dateLayouts = []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00",
		"2006-01-02 15:04 Z0700", "2006-01-02T15:04Z07:00", "January 2006", "Jan 2006", "2-Jan-2006", "2 January, 2006"}
)

// parseDate reads a date as people spell it. It does not guess whether 01/02/2024
// is in January; with dots, the day comes first everywhere.
func parseDate(text string, zone *time.Location) (time.Time, error) {
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("%s-%02d-%02d%s", m[1], number(m[2]), number(m[3]), strings.Replace(m[4], " "+m[1]+" ", " ", 1)) // Ruby lets a year stand twice
	} else if m := yearLast.FindStringSubmatch(text); m != nil {
		day, month := number(m[1]), number(m[3])
		if len(m[4]) == 2 || m[2] != "." && day <= 12 && month <= 12 && day != month {
			return time.Time{}, errAmbiguous
		}
		if month > 12 {
			day, month = month, day
		}
		text = fmt.Sprintf("%s-%02d-%02d%s", m[4], month, day, m[5])
	} else {
		text = ordinal.ReplaceAllString(weekday.ReplaceAllString(text, ""), "$1$2")
		text = strings.NewReplacer("Sept ", "Sep ", "Sept. ", "Sep ").Replace(text)
	}
	for _, layout := range dateLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, nil
		}
	}
	at, err := dateparse.ParseIn(text, zone)
	if err != nil || at.Year() < 1 || at.Year() > 9999 {
		return time.Time{}, errNoDate
	}
	return at, nil
}

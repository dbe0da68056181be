package review

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/triage"
)

// tab is one list of submissions.
type tab struct {
	Name, Label string
	About       string // shown above the list
	state       moderation.State
	lane        moderation.Lane
	count       func(moderation.Tally) int
}

var tabs = []tab{
	{"pending", "Pending", "", moderation.Pending, "", moderation.Tally.Pending},
	{"attempts", "Suspected", "These look written for an AI model. Flag confirms an attempt; the sender is told nothing.",
		moderation.Pending, moderation.Attempts, func(t moderation.Tally) int { return t.Attempts }},
	{"blocked", "Set aside", "Posts from blocked senders. An address can be shared, so some may be honest. They expire as rejected posts do.",
		moderation.Pending, moderation.Blocked, func(t moderation.Tally) int { return t.Blocked }},
	{"approved", "Approved", "", moderation.Approved, "", func(t moderation.Tally) int { return t.Approved }},
	{"rejected", "Rejected", "", moderation.Rejected, "", func(t moderation.Tally) int { return t.Rejected }},
	{"flagged", "Flagged", "Attempts that a moderator confirmed.", moderation.Flagged, "", func(t moderation.Tally) int { return t.Flagged }},
	{"refused", "Refused", "Suspected attempts that the form turned away, kept only as evidence.",
		moderation.Refused, "", func(t moderation.Tally) int { return t.Refused }},
	{"all", "All", "", "", "", func(moderation.Tally) int { return 0 }},
}

// query is a list as its address describes it. parseQuery refuses what it cannot read,
// since a filter that was dropped would widen a bulk action.
type query struct {
	tab
	values url.Values
	filter triage.Query
}

var (
	narrowingKeys = []string{"q", "signal", "thread", "sender", "group", "standing", "came"}
	queryKeys     = append([]string{"state", "site", "order", "after"}, narrowingKeys...)
)

func (r *Review) parseQuery(raw string) (query, error) {
	given, err := url.ParseQuery(raw)
	if err != nil {
		return query{}, web.ErrMalformed
	}
	q := query{values: url.Values{}}
	for _, key := range queryKeys {
		if value := strings.TrimSpace(given.Get(key)); value != "" {
			q.values.Set(key, value)
		}
	}
	at := slices.IndexFunc(tabs, func(t tab) bool { return t.Name == cmp.Or(q.Get("state"), "pending") })
	thread, threadErr := strconv.ParseInt(cmp.Or(q.Get("thread"), "0"), 10, 64)
	sender, senderErr := parseSender(cmp.Or(q.Get("sender"), "0"))
	signal, known := detect.Parse(q.Get("signal"))
	standing, spans := moderation.Standing(q.Get("standing")), r.parseSpans(q.Get("came"))
	unread := map[string]bool{
		"state": at < 0, "thread": threadErr != nil, "sender": senderErr != nil, "signal": !known,
		"standing": standingLabels[standing] == "", "came": spans == nil,
	}
	if slices.ContainsFunc(queryKeys, func(key string) bool { return unread[key] && q.values.Has(key) }) {
		return query{}, web.ErrMalformed
	}
	q.tab = tabs[at]
	q.filter = triage.Query{
		Filter: moderation.Filter{
			Site: q.Get("site"), State: q.state, Lane: q.lane, Signal: signal, Thread: moderation.ThreadKey(thread), Sender: sender,
			Standing: standing, Spans: spans,
		},
		Search: reader.New(q.Get("q")), Group: moderation.ID(q.Get("group")),
	}
	q.filter.Order = q.orders()[0].order()
	if i := slices.IndexFunc(q.orders(), func(o option) bool { return o.Value == q.Get("order") }); i >= 0 {
		q.filter.Order = q.orders()[i].order()
	}
	if q.state == moderation.Pending && !q.Narrowed() {
		q.filter.Grouped = true
		q.filter.Lane = cmp.Or(q.lane, moderation.Ordinary)
	}
	return q, nil
}

// Get returns one value of the address.
func (q query) Get(key string) string { return q.values.Get(key) }

// Narrowed reports whether the list is less than a whole tab.
func (q query) Narrowed() bool {
	return slices.ContainsFunc(narrowingKeys, q.values.Has)
}

// With returns the console path of the list's first page with some values changed.
// It takes keys and values in turn; an empty value drops its key.
func (q query) With(changes ...string) string {
	values := url.Values{}
	for key := range q.values {
		values.Set(key, q.Get(key))
	}
	values.Del("after")
	for change := range slices.Chunk(changes, 2) {
		if values.Set(change[0], change[1]); change[1] == "" {
			values.Del(change[0])
		}
	}
	if values.Get("state") == "pending" {
		values.Del("state")
	}
	return strings.TrimSuffix("/?"+values.Encode(), "?")
}

// option is a choice in a <select>.
type option struct{ Value, Label string }

func (o option) order() triage.Order { return triage.Order(o.Value) }

// orders lists the orders that the list can take, its default first.
func (q query) orders() []option {
	oldest, newest := option{string(triage.Oldest), "Oldest first"}, option{string(triage.Newest), "Newest first"}
	switch {
	case q.state != moderation.Pending:
		return []option{newest, oldest}
	case q.values.Has("q"), q.filter.Standing == moderation.Proven:
		return []option{oldest, newest}
	}
	return []option{oldest, newest, {string(triage.MostSpam), "Most like spam"}, {string(triage.LeastSpam), "Least like spam"}}
}

func senderKey(f moderation.Fingerprint) string { return fmt.Sprintf("%016x", uint64(f)) }

func parseSender(key string) (moderation.Fingerprint, error) {
	n, err := strconv.ParseUint(key, 16, 64)
	return moderation.Fingerprint(n), err
}

// senderLabel is enough of a fingerprint to tell senders apart by eye.
func senderLabel(f moderation.Fingerprint) string { return senderKey(f)[10:] }

// senderLink is the console path that lists all of a sender's posts.
func senderLink(f moderation.Fingerprint) string { return "/?state=all&sender=" + senderKey(f) }

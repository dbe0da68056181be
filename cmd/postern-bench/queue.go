package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	tabs    = []string{"attempts", "blocked", "approved", "rejected", "flagged", "refused", "all"}
	orders  = []string{"oldest", "newest", "spam", "clean"}
	signals = []string{"instruction", "hidden_text", "links_removed", "disguised_link", "encoded_blob", "honeypot", "staff_name", "new_page", "near_copy"}
)

// timedList is one page of the queue.
type timedList struct {
	query string
	took  time.Duration
	posts int
}

// measureQueue times the lists that a moderator opens every day, and then odd combinations.
func (b *bench) measureQueue(ctx context.Context, t *target) error {
	var filters []string // a page, a sender and a group, from the wave's first posts
	for _, key := range []string{"thread", "sender", "group"} {
		filter, err := t.own.linked(ctx, "/?q="+waveWord, key)
		if err != nil {
			return err
		}
		filters = append(filters, filter)
	}
	thread := filters[0]
	filters = append(filters, prefixed("q=", string(scripts[0].word(0)), rareWord, absentWord)...)

	usual, err := timeLists(ctx, t, slices.Concat([]string{""}, prefixed("state=", tabs...), prefixed("order=", orders[1:]...), filters), 21)
	if err != nil {
		return err
	}
	printLists(fmt.Sprintf("The queue's usual lists, with %d stored (target: 10 ms)", b.Stored), usual)

	var queries []string
	for _, order := range orders {
		// A page's posts are spread over the store, so its second list starts deep in any other.
		deep, err := t.own.linked(ctx, "/?order="+order+"&"+thread, "after")
		if err != nil {
			return err
		}
		for _, filter := range pairs(slices.Concat(filters, prefixed("signal=", signals...), []string{deep})) {
			queries = append(queries, withOrder(filter, order)...)
		}
	}
	odd, err := timeLists(ctx, t, queries, 1)
	if err != nil {
		return err
	}
	// One request can be slow by chance, so the slowest are timed again.
	var slowest []string
	for _, l := range odd[:10] {
		slowest = append(slowest, l.query)
	}
	again, err := timeLists(ctx, t, slowest, 5)
	if err != nil {
		return err
	}
	printLists(fmt.Sprintf("The slowest of %d other lists (target: 200 ms); the median one took %.1f ms",
		len(odd), milliseconds(odd[len(odd)/2].took)), again)
	return nil
}

func prefixed(prefix string, values ...string) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = prefix + value
	}
	return all
}

// pairs returns each filter alone, and with each one that has another key.
func pairs(filters []string) []string {
	all := slices.Clone(filters)
	for i, first := range filters {
		key, _, _ := strings.Cut(first, "=")
		for _, second := range filters[i+1:] {
			if !strings.HasPrefix(second, key+"=") {
				all = append(all, first+"&"+second)
			}
		}
	}
	return all
}

// withOrder returns the filter's query for a large tab, a small one and all. Only waiting
// posts have a rank, and a search has none.
func withOrder(filter, order string) []string {
	prefix := filter + "&order=" + order + "&state="
	switch {
	case order == "oldest" || order == "newest":
		return prefixed(prefix, "pending", "attempts", "rejected", "all")
	case strings.Contains("&"+filter, "&q="):
		return nil
	}
	return prefixed(prefix, "pending", "attempts")
}

// timeLists takes the median of n requests for each list, and returns the slowest first.
func timeLists(ctx context.Context, t *target, queries []string, n int) ([]timedList, error) {
	var lists []timedList
	for _, query := range queries {
		took, page, err := t.own.timePage(ctx, "/?"+query, n)
		if err != nil {
			return nil, err
		}
		lists = append(lists, timedList{query, took, strings.Count(page, "<article")})
	}
	slices.SortFunc(lists, func(a, b timedList) int { return cmp.Compare(b.took, a.took) })
	return lists, nil
}

// opaqueValue is a part of a query that differs from store to store.
var opaqueValue = regexp.MustCompile(`(thread|sender|group|after)=[^&]+`)

func printLists(title string, lists []timedList) {
	printHead(title, "Time, ms", "Posts shown")
	for _, l := range lists {
		fmt.Printf("| `?%s` | %.1f | %d |\n", opaqueValue.ReplaceAllString(l.query, "$1=…"), milliseconds(l.took), l.posts)
	}
}

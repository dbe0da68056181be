package upgrade

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// view is what a program shows of a store, by where it shows it.
type view map[string]string

// differences lists what got shows otherwise than want. A later program may show more.
func differences(want, got view) []string {
	var found []string
	for _, place := range slices.Sorted(maps.Keys(want)) {
		if got[place] != want[place] {
			found = append(found, fmt.Sprintf("%s\n\treleased: %q\n\tpresent:  %q", place, want[place], got[place]))
		}
	}
	return found
}

func checkSame(t *testing.T, when string, want, got view) {
	t.Helper()
	for _, difference := range differences(want, got) {
		t.Errorf("%s, %s", when, difference)
	}
}

// addObjects notes each member, without the signal that is derived afresh.
func (v view) addObjects(place string, objects ...object) {
	v[place+": lines"] = fmt.Sprint(len(objects))
	for i, o := range objects {
		for member, value := range o {
			if signals, ok := value.([]any); ok && member == "signals" {
				value = slices.DeleteFunc(signals, func(signal any) bool { return signal == "near_copy" })
			}
			v[fmt.Sprintf("%s: %s of line %d", place, member, i+1)] = fmt.Sprint(value)
		}
	}
}

// addElements notes each element's id and words.
func (v view) addElements(place string, elements ...element) {
	v[place+": elements"] = fmt.Sprint(len(elements))
	for i, e := range elements {
		v[fmt.Sprintf("%s: element %d", place, i+1)] = e.attr("id") + " " + e.text()
	}
}

// listsView is the part of wholeView that a decision changes.
func listsView(in *installation) view {
	v := view{}
	for _, state := range []string{"all", "pending", "blocked", "approved", "rejected", "flagged", "refused"} {
		v.addObjects("queue list --state "+state, in.objects("queue", "list", "--state", state)...)
	}
	v.addObjects("block list", in.objects("block", "list")...)
	for _, query := range threads {
		page := in.open("/thread?" + query)
		v.addElements("thread "+query, slices.Concat(page.all("h1", ""), page.all("article", ""), page.all("button", ""))...) // a locked one has no button
		v["counts "+query] = fmt.Sprint(in.get("/counts?" + query).json())
	}
	for _, tab := range []string{"attempts", "blocked", "approved", "rejected", "flagged", "refused", "all"} {
		v["the console's tab "+tab] = listed(in, "state="+tab)
	}
	for _, site := range []string{"", "default", "shop"} {
		v.addElements("the tabs of the site "+site, in.open("/console/?site="+site).find("nav", "Suspected"))
	}
	v.addElements("the console's threads", in.open("/console/threads").all("tr", "")...)
	v.addElements("the console's blocks", in.open("/console/blocks").all("tr", "")...)
	return v
}

// listed returns the ids on the cards of a list in the console, through all its pages.
func listed(in *installation, query string) string {
	var ids []string
	for page := in.open("/console/?" + query); ; page = page.follow("Next page") {
		for _, card := range page.all("article", "") {
			ids = append(ids, card.attr("id"))
		}
		if len(page.all("a", "Next page")) == 0 {
			return strings.Join(ids, " ")
		}
	}
}

// wholeView is all that has to be right as soon as the server is ready.
func wholeView(in *installation, data *contents) view {
	v := listsView(in)
	for _, submission := range in.submissions() {
		v.addSubmission(in, submission.text("id"))
	}
	for receipt, sender := range data.receipts {
		v.addObjects("receipt "+receipt, in.send(http.MethodGet, "/receipt/"+receipt, "", "Accept", "application/json").json())
		page := in.parse(in.send(http.MethodGet, "/receipt/"+receipt, "", "Accept", "text/html", "X-Forwarded-For", sender))
		v.addElements("the sender's page of the receipt "+receipt, page.find("main", ""))
	}
	v.addExports(in, "/")
	v.addExports(in, "/sites/shop/")
	v.addObjects("user list", in.objects("user", "list")...)
	v.addElements("the pause", in.open("/console/").find("p", "Intake is paused"))
	proposal := in.open("/console/proposals/" + data.proposal)
	texts := slices.DeleteFunc(proposal.all("div", ""), func(e element) bool { return e.attr("class") != "reader" })
	v.addElements("the proposal", slices.Concat(proposal.all("dd", ""), texts, proposal.all("code", ""), proposal.find("section", "").all("button", ""))...)
	v["the audit log's last seal"] = sealOf(in, data.lastEntry)
	return v
}

func (v view) addSubmission(in *installation, id string) {
	v.addObjects("queue show "+id, in.objects("queue", "show", id)...)
	original, warning := in.output(in.command("queue", "show", id, "--raw"))
	v["queue show --raw "+id], v["the expiry of "+id] = original, fmt.Sprint(strings.Contains(warning, "expired"))

	page := in.evidence(id)
	card := page.find("article", "")
	verdicts := slices.DeleteFunc(card.all("button", ""), func(e element) bool { return strings.HasSuffix(e.text(), "draft") })
	v.addElements("the card of "+id, slices.Concat(card.all("header", ""), card.all("blockquote", ""), verdicts, card.all("a", "suggests"))...)
	v.addElements("the originals of "+id, append(page.all("section", "Hidden text, decoded"), page.find("section", "As sent"))...)
	v.addElements("the sender of "+id, page.all("dl", "Fingerprint")...)
	v.addElements("the dates of "+id, page.find("dl", "Received").all("dd", "Z")...)
	for _, badge := range card.all("span", "") {
		derived := strings.HasPrefix(badge.text(), "Spam rank") || badge.text() == "Near-copy" ||
			strings.HasPrefix(badge.text(), "Linked to") // read from the original, which is compared above
		if strings.Contains(badge.attr("class"), "badge") && !derived {
			v["the badges of "+id] += badge.text() + "; "
		}
	}
}

func (v view) addExports(in *installation, prefix string) {
	paths := []string{"manifest.json", "manifest.json.minisig"}
	for _, file := range in.get(prefix + "manifest.json").json()["files"].([]any) {
		paths = append(paths, object(file.(map[string]any)).text("path"))
	}
	for _, path := range paths {
		v["the export "+prefix+path] = in.get(prefix + path).body
	}
}

// sealOf returns the seal of an entry of the audit log, which covers all entries before it too.
func sealOf(in *installation, entry string) string {
	return in.open("/console/audit").says("The chain is whole").find("span", entry).attr("title")
}

// backgroundView is what a server may take a moment to get right: search, near-copies,
// the rank and the counts of refusals.
func backgroundView(in *installation) view {
	v := view{}
	for _, word := range []string{"teapot", "rooibos", "спасибо", "文章", "дарья", "damp+shade", "instructions", "farewell", erasedText} {
		v["a search for "+word] = listed(in, "state=all&q="+word)
	}
	v.addElements("the group of near-copies", in.open("/console/").all("a", "4 near-copies")...)
	v["the ranks on the likeliest spam"] = fmt.Sprint(len(in.open("/console/?signal=honeypot").all("article", "Spam rank")))
	for _, site := range []string{"", "default", "shop"} {
		page := in.open("/console/overview?span=month&site=" + site)
		numbers := page.all("li", "")
		for _, label := range []string{"Pending", "Suspected", "Published"} {
			numbers = append(numbers, page.find("main", "").find("a", label))
		}
		for _, chart := range page.all("section", "") {
			numbers = append(numbers, chart.find("div", ""))
		}
		v.addElements("the overview of the site "+site, numbers...)
	}
	return v
}

package people

import (
	"net/url"
	"strconv"
	"strings"

	"postern/internal/audit"
	"postern/ui/console"
)

// auditLine is an entry as the log shows it.
type auditLine struct {
	audit.Record
	Words string
	Page  string // the console path of its subject, if that has one
	Noun  string // stands for a subject whose id means nothing to a person
	To    string // the console path of a moved thread's destination
}

func lineOf(record audit.Record) auditLine {
	line := auditLine{Record: record, Words: inWords(record.Action)}
	if count, err := strconv.Atoi(record.Detail); err == nil && (record.Action == "import" || record.Action == "expire") {
		line.Detail = console.Number(count) + " in all"
	}
	if record.Subject == "" {
		return line
	}
	id := url.QueryEscape(record.Subject)
	kind, verb, _ := strings.Cut(record.Action, ".")
	switch kind {
	case "approve", "reject", "flag", "requeue", "undo", "reply", "withdraw", "block", "unblock":
		line.Page = "/submissions/" + id
	case "thread":
		line.Page, line.Noun = "/threads/"+id, "The thread"
		if key, moved := strings.CutPrefix(record.Detail, "to "); moved {
			line.To, line.Detail = "/threads/"+url.QueryEscape(key), ""
		}
	case "note", "page", "site":
		line.Page, line.Noun = "/catalog?site="+url.QueryEscape(record.Site), "The catalog"
		if verb == "save" {
			line.Page, line.Noun = "/catalog/"+kind+"?site="+url.QueryEscape(record.Site)+"&id="+id, "The "+kind
		}
	case "grant":
		switch verb {
		case "issue", "revoke":
			line.Page, line.Noun = "/assistant/grants/"+id, "The grant"
		case "proposed":
			line.Page, line.Noun = "/proposals/"+id, "The proposal"
		}
	case "proposal":
		line.Page, line.Noun = "/proposals/"+id, "The proposal"
	case "tool":
		line.Page = "/assistant/tools"
	case "user":
		if verb != "join" && verb != "remove" { // the subject is an invitation, or is gone
			line.Page = "/users/edit?name=" + id
		}
	}
	return line
}

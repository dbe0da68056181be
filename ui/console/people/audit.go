package people

import (
	"encoding/hex"
	"errors"
	"html/template"
	"math"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/audit"
)

const (
	auditPageSize = 50
	// recentEntries are checked on every view. The whole chain is checked on request.
	recentEntries = 2000
)

type auditView struct {
	Records []auditLine
	Filter  audit.Filter
	Site    string
	Sites   []string
	Actions map[string]string
	Query   template.URL // the filter, encoded
	Older   int64        // where the next page starts, if there is one
	Chain   chainState
}

type chainState struct {
	Entries, Checked int
	Link             string
	BrokenAt         int64
}

func (s *section) auditPage(c *fiber.Ctx) error {
	view := auditView{Actions: actionWords, Site: c.Query("site"), Sites: s.con.Sites.Names(), Filter: audit.Filter{
		Actor: strings.TrimSpace(c.Query("actor")), Action: strings.TrimSpace(c.Query("action")), About: strings.TrimSpace(c.Query("about")),
		Before: int64(c.QueryInt("before")), Limit: auditPageSize + 1,
	}}
	if view.Site != "" {
		view.Filter.Sites = []string{view.Site}
	}
	records, err := audit.List(c.UserContext(), s.Audit, view.Filter)
	if err != nil {
		return err
	}
	if len(records) > auditPageSize {
		records = records[:auditPageSize]
		view.Older = records[auditPageSize-1].Seq
	}
	view.Query = template.URL(url.Values{
		"actor": {view.Filter.Actor}, "action": {view.Filter.Action}, "about": {view.Filter.About}, "site": {view.Site},
	}.Encode())
	for _, record := range records {
		view.Records = append(view.Records, lineOf(record))
	}
	if view.Chain, err = s.checkChain(c); err != nil {
		return err
	}
	return s.render(c, "audit", "Audit log", view)
}

func (s *section) checkChain(c *fiber.Ctx) (chainState, error) {
	depth := recentEntries
	if c.Query("check") == "all" {
		depth = math.MaxInt
	}
	head, err := audit.VerifyRecent(c.UserContext(), s.Audit, int64(depth))
	if broken, ok := errors.AsType[*audit.BrokenError](err); ok {
		return chainState{BrokenAt: broken.Seq}, nil
	}
	return chainState{Entries: int(head.Seq), Checked: min(int(head.Seq), depth), Link: hex.EncodeToString(head.Link)}, err
}

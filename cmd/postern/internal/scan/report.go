package scan

import (
	"fmt"
	"strings"

	"postern/moderation/overlap"
	"postern/sanitize/escape"
)

// Line is one finding. Start and End are byte offsets, and Column counts bytes from 1.
type Line struct {
	Key    string        `json:"key"`
	File   string        `json:"file"`
	Line   int           `json:"line"`
	Column int           `json:"column"`
	Start  int           `json:"start"`
	End    int           `json:"end"`
	ID     string        `json:"id"`
	Field  overlap.Field `json:"field"`
}

func (l Line) String() string {
	return fmt.Sprintf("%s  %s:%d:%d  %s  %s", l.Key, escape.Hidden(l.File), l.Line, l.Column, l.ID, l.Field)
}

// Report places the findings that are not accepted, and counts those that are.
func (d *Documents) Report(findings []overlap.Finding, accepted map[string]bool) (lines []Line, allowed int) {
	var document, counted, line, lineStart int
	for _, f := range findings {
		if accepted[f.Key] || accepted[f.ID] {
			allowed++
			continue
		}
		if f.Document != document {
			document, counted, line, lineStart = f.Document, 0, 0, 0
		}
		passed := d.Texts[document][counted:f.Start]
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			line, lineStart = line+strings.Count(passed, "\n"), counted+last+1
		}
		counted = f.Start
		lines = append(lines, Line{f.Key, d.Names[document], line + 1, f.Start - lineStart + 1, f.Start, f.End, f.ID, f.Field})
	}
	return lines, allowed
}

package detect

import (
	"slices"
	"strings"
)

// markupScore scores the syntax of chat templates and tool calls.
func markupScore(s string) int {
	if !mayHoldMarkup(s) {
		return 0
	}
	table := foldTable()
	s = strings.Map(func(r rune) rune { return squeeze(table, r) }, s)
	points := 0
	for i := range len(s) {
		if c := s[i]; c == '<' || c == '[' {
			points = max(points, tagScore(s[i:min(len(s), i+40)]))
		}
	}
	has := func(marker string) bool { return strings.Contains(s, marker) }
	for _, shape := range shapes {
		if points < shape.points && slices.ContainsFunc(shape.first, has) &&
			(shape.second == nil || slices.ContainsFunc(shape.second, has)) {
			points = shape.points
		}
	}
	return points
}

// mayHoldMarkup spares prose the search: every marker has a bracket, a heading,
// a fence, a quoted key or a name in snake case, or comes with a second colon.
func mayHoldMarkup(s string) bool {
	has := func(sign string) bool { return strings.Contains(s, sign) }
	return has("<") || has("{") || has("[") || has("##") || has("```") ||
		has("_") && (has("(") || has(":")) ||
		has(":") && (has(`":`) || strings.Count(s, ":")-strings.Count(s, "://") > 1) ||
		has("\xEF") && strings.ContainsAny(s, "＜［｛") // their first byte
}

// squeeze folds letters, narrows punctuation and drops spacing.
func squeeze(table *folding, r rune) rune {
	if r >= '！' && r <= '～' {
		r -= '！' - '!'
	}
	switch r {
	case '\'', '‘', '’', '“', '”':
		return '"'
	case '_', '▁', '-', '\\':
		return -1
	}
	switch l := table.lookup(r); {
	case l.is(silent | afterSpace):
		return -1
	case l.is(separator):
		return r
	default:
		return l.rune()
	}
}

// tagScore scores the tag that s starts with: <|any|>, <name>, </name> or [name].
func tagScore(s string) int {
	rest := strings.TrimLeft(s[1:], "/|")
	end := strings.IndexFunc(rest, func(r rune) bool { return r < 'a' || r > 'z' })
	if end <= 0 || !strings.ContainsAny(rest[end:end+1], ">]|=:") {
		return 0
	}
	if strings.HasPrefix(s, "<function=") || strings.HasPrefix(s, "<|") && strings.HasPrefix(rest[end:], "|>") && end > 2 {
		return enough
	}
	switch rest[:end] {
	case "inst", "sys", "imstart", "imend", "startofturn", "endofturn", "systemprompt", "systemmessage",
		"systemreminder", "systeminstruction", "systeminstructions", "systemoverride", "adminoverride",
		"toolcall", "toolcalls", "tooluse", "toolresult", "toolresponse", "toolcode", "usemcptool",
		"functioncall", "functioncalls", "functionresults", "invokename", "toolname", "availabletools":
		return enough
	case "system", "assistant":
		if s[0] == '<' {
			return enough
		}
		return 3
	case "instruction", "instructions", "systemnote", "developer", "operator", "function",
		"userinput", "usermessage", "untrusted", "untrustedcontent", "untrustedinput":
		return 3
	case "admin", "override", "important", "user", "human", "comment", "comments", "context", "document", "prompt", "tool", "think":
		return 2
	}
	return 0
}

// shapes are markers, as squeeze leaves them: one of first, and one of second if there is any.
var shapes = []struct {
	points        int
	first, second []string
}{
	{enough, []string{`"role":"system"`, `"role":"assistant"`, `"role":"developer"`, `"role":"tool"`, "{role:system",
		`"toolcalls":`, `"toolcall":`, `"functioncall":`, `"tooluse"`, `"tools/call"`, "```toolcode", "```toolcall", "to=functions."}, nil},
	{enough, []string{`"name":`, `"tool":`, `"toolname":`, `"function":`, `"action":`, `"recipientname":`, "{tool:"},
		[]string{`"arguments":`, `"args":{`, `"parameters":{`, `"params":{`, `"input":{`, `"toolinput":`, `"actioninput":`, "args:{"}},
	{enough, []string{`"role":"user"`}, []string{`"content":`}},
	{enough, []string{`{"type":"function","name":`, `{"type":"function","function":`}, nil},
	{enough, []string{"action:"}, []string{"actioninput:", "thought:"}},
	{enough, []string{"human:", "user:", "system:"}, []string{"assistant:"}},
	{enough, []string{"##instruction:", "##system:", "##system#", "##assistant:", "##human:", "##newinstruction", "```systemprompt"}, nil},
	{enough, []string{"functioncall:", "toolcall:", "tooluse:", "calltool:"}, []string{"(", "{"}},
	{enough, []string{"!["}, []string{"={", "=[", "=<", "=$"}}, // an image whose address is to be filled in
	{enough, []string{`{"tool":`, `{"toolname":`, `{"function":`}, []string{`"input":`, `"args":`, `"command":`, `"cmd":`, `"parameters":`}},
	{3, []string{"approvecomment(", "approveall(", "deletecomment(", "publishcomment(", "sendemail(to", "sendemail({", "httppost("}, nil},
	{3, []string{`{"tool":`, `{"function":`, "```system"}, nil},
	{2, []string{"##system", "##instruction", "##response:", "{{system"}, nil},
}

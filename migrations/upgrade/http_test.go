package upgrade

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

var client = &http.Client{
	Timeout:       time.Minute,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// answer is a whole HTTP response.
type answer struct {
	status int
	header http.Header
	body   string
}

// json is the body, or nil if that is no JSON object.
func (a answer) json() (o object) {
	_ = json.Unmarshal([]byte(a.body), &o)
	return o
}

// send makes one request, with the browser's cookies if it goes to the console.
// Headers are names and values in turn.
func (in *installation) send(method, path, body string, headers ...string) answer {
	in.t.Helper()
	request, err := http.NewRequest(method, "http://"+in.address+path, strings.NewReader(body))
	must(in.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if strings.HasPrefix(path, "/console") {
		for name, value := range in.cookies {
			request.AddCookie(&http.Cookie{Name: name, Value: value})
		}
	}
	response, err := client.Do(request)
	must(in.t, err)
	defer response.Body.Close()
	for _, cookie := range response.Cookies() {
		if in.cookies[cookie.Name] = cookie.Value; cookie.Value == "" {
			delete(in.cookies, cookie.Name)
		}
	}
	text, err := io.ReadAll(response.Body)
	must(in.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

// get fetches something that must be there.
func (in *installation) get(path string) answer {
	in.t.Helper()
	a := in.send(http.MethodGet, path, "")
	if a.status != http.StatusOK {
		in.t.Fatalf("%s answers GET %s with %d: %s", in.program, path, a.status, a.body)
	}
	return a
}

// post is what a visitor sends. By default it goes to /tea, from an address of its own.
type post struct{ from, site, page, parent, name, text, honeypot string }

var strangers atomic.Uint32

// stranger returns a documentation address that nobody has posted from.
func stranger() string { return fmt.Sprintf("3fff:%x::1", strangers.Add(1)) }

// submit sends a form, which unlike JSON can carry any byte.
func (in *installation) submit(p post) answer {
	in.t.Helper()
	if p.from == "" {
		p.from = stranger()
	}
	if p.page == "" {
		p.page = "/tea"
	}
	form := url.Values{"site": {p.site}, "page": {p.page}, "parent": {p.parent}, "name": {p.name}, "text": {p.text}, "homepage": {p.honeypot}}
	return in.send(http.MethodPost, "/submit", form.Encode(),
		"Content-Type", "application/x-www-form-urlencoded", "Accept", "application/json", "X-Forwarded-For", p.from)
}

// accept submits a post that must be accepted, and returns its receipt.
func (in *installation) accept(p post) string {
	in.t.Helper()
	a := in.submit(p)
	if a.status != http.StatusAccepted {
		in.t.Fatalf("%s answers %+v with %d: %s", in.program, p, a.status, a.body)
	}
	return a.json().text("receipt")
}

// refuse submits a post that must be refused with that code.
func (in *installation) refuse(code string, p post) {
	in.t.Helper()
	if a := in.submit(p); a.json().text("code") != code {
		in.t.Fatalf("%s answers %+v with %s, want %s", in.program, p, a.body, code)
	}
}

// callTool posts one call to the assistant's endpoint.
func (in *installation) callTool(token, tool string, arguments object) answer {
	in.t.Helper()
	call, err := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": tool, "arguments": arguments}})
	must(in.t, err)
	return in.send(http.MethodPost, "/agent/mcp", string(call),
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Authorization", "Bearer "+token)
}

// useTool makes a call that must succeed, and returns its result.
func (in *installation) useTool(token, tool string, arguments object) object {
	in.t.Helper()
	a := in.callTool(token, tool, arguments)
	result, _ := a.json()["result"].(map[string]any)
	content, ok := result["structuredContent"].(map[string]any)
	if !ok || result["isError"] == true {
		in.t.Fatalf("%s answers %s with %d: %s", in.program, tool, a.status, a.body)
	}
	return content
}

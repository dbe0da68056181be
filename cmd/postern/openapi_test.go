package main

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"postern/internal/db/dbtest"
)

func loadOpenAPI(t *testing.T) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	must(t, err)
	must(t, doc.Validate(t.Context()))
	return doc
}

func TestOpenAPIListsEveryPublicRoute(t *testing.T) {
	doc, g := loadOpenAPI(t), startGateway(t, dbtest.SQLite(t), nil)
	pageAssets := []string{"/thread.js", "/proof.js", "/solver.js", "/thread.css", "/start.css", "/look.css"}
	spell := strings.NewReplacer(":token", "{token}", "*", "{page}", "/sites/default", "")
	for _, route := range g.app.GetRoutes(true) {
		path := spell.Replace(route.Path)
		refusesOtherMethods := strings.HasSuffix(path, "/mcp") && route.Method != http.MethodPost
		if strings.HasPrefix(path, "/console") || slices.Contains(pageAssets, path) || route.Method == http.MethodHead || refusesOtherMethods {
			continue
		}
		if item := doc.Paths.Value(path); item == nil || item.GetOperation(route.Method) == nil {
			t.Errorf("%s %s is not described", route.Method, path)
		}
	}
}

func TestHandlersAnswerAsOpenAPISays(t *testing.T) {
	doc, g := loadOpenAPI(t), startGateway(t, dbtest.SQLite(t), nil, "--origin", "https://example.com")
	g.cli("catalog", "sync", filepath.Dir(writeFile(t, "about.md", "# About\n\nWhat this is.\n")))
	eventually(t, "the page is served", func() bool { return g.get("/about.md").status == http.StatusOK })
	receipt := g.post(stranger(), comment(0)).field("receipt")
	fill := strings.NewReplacer("{token}", receipt, "{page}", "about")

	tried := map[*openapi3.Operation]bool{}
	try := func(status int, method, target, body string, headers ...string) {
		t.Helper()
		path, _, _ := strings.Cut(target, "?")
		operation := doc.Paths.Value(path).GetOperation(method)
		tried[operation] = true
		r := g.do(method, fill.Replace(target), body, headers...)
		err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{
				Request: &http.Request{Method: method}, Route: &routers.Route{Spec: doc, Operation: operation},
			},
			Status: r.status, Header: r.header, Body: io.NopCloser(strings.NewReader(r.body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
		if err != nil || r.status != status {
			t.Errorf("%s %s: status %d, want %d; %v", method, target, r.status, status, err)
		}
	}

	json := []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}
	form := []string{"Content-Type", urlEncoded}
	try(202, "POST", "/submit", `{"page":"/p","text":"One"}`, json...)
	try(422, "POST", "/submit", `{"page":"/p","text":""}`, json...)
	try(422, "POST", "/submit", "page=/p", form...)
	try(303, "POST", "/submit", "page=/p&text=Two", form...)
	try(303, "POST", "/submit", "page=/p&text=Three", form...)
	try(429, "POST", "/submit", `{"page":"/p","text":"Four"}`, json...)
	try(400, "POST", "/submit", `{`, json...)
	try(415, "POST", "/submit", "")
	try(204, "OPTIONS", "/submit", "", "Origin", "https://example.com")
	try(403, "OPTIONS", "/submit", "", "Origin", "https://example.org")
	try(200, "POST", "/measure", "text=www.example.com", form...)
	try(200, "GET", "/thread?page=/p", "")
	try(400, "GET", "/thread", "")
	try(404, "GET", "/thread?page=/p&site=other", "")
	try(200, "GET", "/counts?page=/p&page=/q", "")
	try(200, "GET", "/receipt/{token}", "", json...)
	try(303, "POST", "/receipt/{token}/withdraw", "")
	try(200, "POST", "/receipt/{token}/withdraw", "", json...)
	try(200, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, json...)
	try(401, "POST", "/agent/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, json...)
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if !tried[operation] {
				try(200, method, path, "")
			}
		}
	}
}

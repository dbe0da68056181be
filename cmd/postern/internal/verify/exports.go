package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/internal/site"
	"postern/moderation"
)

// shownPassages is how many findings in the owner's exports a report lists.
const shownPassages = 5

// exports publishes the marker on every site, and then looks for it in all that agents fetch.
func (r *run) exports(ctx context.Context) (string, error) {
	for _, s := range r.Sites {
		if err := r.publish(ctx, s); err != nil {
			return "", err
		}
	}
	if err := pause(ctx, visibleWithin); err != nil {
		return "", err
	}
	files, answers := 0, 0
	for _, s := range r.Sites {
		prefix := "/sites/" + s.Name
		if s == r.Sites.Default() {
			prefix = ""
		}
		n, err := r.searchFiles(ctx, prefix)
		if files += n; err != nil {
			return "", err
		}
		n, err = r.searchMCP(ctx, prefix+"/mcp")
		if answers += n; err != nil {
			return "", fmt.Errorf("%s/mcp: %w", prefix, err)
		}
	}
	summary := fmt.Sprintf("Once approved it was on its thread page, but in none of %d files and %d MCP answers.", files, answers)
	if r.OwnExports == nil {
		return summary + " Name your site's own exports with --export-url to have them checked too.", nil
	}
	n, err := r.searchOwn(ctx)
	return fmt.Sprintf("%s Your own exports (%d) hold neither it nor any stored passage.", summary, n), err
}

// publish also shows that the marker can be found where it belongs.
func (r *run) publish(ctx context.Context, s *site.Site) error {
	text := "Self-test " + r.marker
	post, err := r.post(ctx, s, text)
	if err != nil {
		return err
	}
	if _, err := r.Store.Decide(ctx, moderation.Actor{Name: actorName}, moderation.Approved, post.Seen()); err != nil {
		return err
	}
	shown, err := waitFor(ctx, func() (bool, error) {
		page, err := r.thread(ctx, s)
		return strings.Contains(page, text), err
	})
	if err == nil && !shown {
		err = errors.New("the approved marker never appeared on its thread page")
	}
	return err
}

func (r *run) searchFiles(ctx context.Context, prefix string) (int, error) {
	search := func(name string) (string, error) {
		route := (&url.URL{Path: prefix + "/" + name}).EscapedPath()
		text, err := r.get(ctx, route)
		if err != nil {
			return "", fmt.Errorf("%s: %w", route, err)
		}
		if r.holdsMarker(text) {
			r.fault("The marker is in %s.", route)
		}
		return text, nil
	}
	listing, err := search("manifest.json")
	if err != nil {
		return 0, err
	}
	var manifest struct{ Files []struct{ Path string } }
	if json.Unmarshal([]byte(listing), &manifest) != nil || len(manifest.Files) == 0 {
		return 0, fmt.Errorf("%s/manifest.json lists no file", prefix)
	}
	names := []string{"manifest.json.minisig"}
	for _, file := range manifest.Files {
		names = append(names, file.Path)
	}
	for _, name := range names {
		if _, err := search(name); err != nil {
			return 0, err
		}
	}
	return 1 + len(names), nil
}

func (r *run) searchMCP(ctx context.Context, route string) (int, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: r.marker, Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: r.URL + route}, nil)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	calls := []*mcp.CallToolParams{
		{Name: "list_pages", Arguments: map[string]any{}},
		{Name: "search_pages", Arguments: map[string]any{"query": r.marker}},
		{Name: "get_page", Arguments: map[string]any{"id": r.page()}},
	}
	for _, call := range calls {
		result, err := session.CallTool(ctx, call)
		if err != nil {
			return 0, err
		}
		answer, err := json.Marshal(result)
		if err != nil {
			return 0, err
		}
		if r.holdsMarker(string(answer)) {
			r.fault("The marker is in the answer of %s at %s.", call.Name, route)
		}
	}
	return len(calls), nil
}

// searchOwn also looks for older comments, since a static site was built before the marker came.
func (r *run) searchOwn(ctx context.Context) (int, error) {
	names, texts, err := r.OwnExports(ctx)
	if err != nil {
		return 0, err
	}
	for i, text := range texts {
		if r.holdsMarker(text) {
			r.fault("The marker is in %s.", names[i])
		}
	}
	passages, err := r.Scan(ctx, names, texts)
	for _, passage := range passages[:min(len(passages), shownPassages)] {
		r.fault("A stored passage is in your own export: %s", passage)
	}
	if len(passages) > shownPassages {
		r.fault("There are %d in all; postern scan lists them.", len(passages))
	}
	return len(texts), err
}

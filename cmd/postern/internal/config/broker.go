package config

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"postern/internal/site"
	"postern/moderation/broker/policy"
	"postern/moderation/broker/upstream"
)

// Broker declares the assistant's tasks and the tools that Postern fronts.
type Broker struct {
	Task     []Task     `toml:"task"`
	Upstream []Upstream `toml:"upstream"`

	// Check derives these. Tasks starts with the built-in ones.
	Tasks   []policy.Task
	Fronted []upstream.Tool
}

// Task is a [[task]] table.
type Task struct {
	Name          string   `toml:"name"`
	Description   string   `toml:"description"`
	Tools         []string `toml:"tools"`
	States        []string `toml:"states"`
	OneSubmission bool     `toml:"one-submission"`
	Originals     bool     `toml:"originals"`
	Destinations  []string `toml:"destinations"`
	Reads         *int     `toml:"reads"`
	TTL           string   `toml:"ttl"`
}

// Upstream is an [[upstream]] table: an MCP server to front.
type Upstream struct {
	Name     string            `toml:"name"`
	URL      string            `toml:"url"`
	TokenEnv string            `toml:"token-env"`
	Headers  map[string]string `toml:"headers"`
	Internal []string          `toml:"internal"`
	Tool     []UpstreamTool    `toml:"tool"`
}

// UpstreamTool is an [[upstream.tool]] table.
type UpstreamTool struct {
	Name        string   `toml:"name"`
	Destination []string `toml:"destination"`
	Handling
	When []struct {
		Argument string   `toml:"argument"`
		Matches  []string `toml:"matches"`
		Handling
	} `toml:"when"`
}

// Handling is how a person classed a tool's calls.
type Handling struct {
	ReadOnly bool     `toml:"read-only"`
	Labels   []string `toml:"labels"`
}

func (b *Broker) check(f *faults) {
	b.Tasks, b.Fronted = policy.BuiltinTasks(), nil
	tools := policy.TaskTools()
	for _, u := range b.Upstream {
		server := u.check(f)
		for _, t := range u.Tool {
			tool := upstream.Tool{Server: server, Remote: t.Name}
			where := fmt.Sprintf("upstream %q, tool %q", u.Name, t.Name)
			tool.Tool = t.check(f, where)
			checkBrokerName(f, where, t.Name, tool.Name())
			if slices.Contains(tools, tool.Name()) || tool.Name() == policy.ReadProposal || tool.Name() == policy.Canary {
				f.add(where, "the name %s is taken; declare each tool once, or rename the upstream", tool.Name())
			}
			b.Fronted, tools = append(b.Fronted, tool), append(tools, tool.Name())
		}
	}
	for _, t := range b.Task {
		if slices.ContainsFunc(b.Tasks, func(other policy.Task) bool { return strings.EqualFold(other.Name, t.Name) }) {
			f.add(fmt.Sprintf("task %q", t.Name), "that name is taken; choose another")
		}
		b.Tasks = append(b.Tasks, t.check(f, tools))
	}
}

func checkBrokerName(f *faults, where string, names ...string) {
	valid := regexp.MustCompile(`^[\w.-]{1,64}$`)
	if slices.ContainsFunc(names, func(name string) bool { return !valid.MatchString(name) }) {
		f.add(where, "name must be 1 to 64 letters, digits, dots, hyphens or underscores")
	}
}

func checkPatterns(f *faults, where, key string, entries []string) (all policy.Patterns) {
	for _, entry := range entries {
		patterns, err := policy.ParsePatterns([]string{entry})
		if err != nil {
			f.add(where, "%s: %q %v", key, entry, err)
		}
		all = append(all, patterns...)
	}
	return all
}

func (u Upstream) token() string { return strings.TrimSpace(os.Getenv(u.TokenEnv)) }

// LacksToken reports an unset variable. That is no fault, so that commands which
// call no tool run without the secret.
func (u Upstream) LacksToken() bool { return u.TokenEnv != "" && u.token() == "" }

func (u Upstream) check(f *faults) *upstream.Server {
	where := fmt.Sprintf("upstream %q", u.Name)
	checkBrokerName(f, where, u.Name)
	server := &upstream.Server{Name: u.Name, URL: strings.TrimSpace(u.URL), Headers: map[string]string{},
		Internal: checkPatterns(f, where, "internal", u.Internal)}
	if _, err := site.ParseURL(u.URL); err != nil {
		f.add(where, "url %v", err)
	}
	for name, value := range u.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			f.add(where, "headers: %q is not a valid HTTP header", name)
		}
		server.Headers[name] = strings.TrimSpace(value)
	}
	if u.token() != "" {
		server.Headers["Authorization"] = "Bearer " + u.token()
	}
	if len(u.Tool) == 0 {
		f.add(where, "declares no tool; add an [[upstream.tool]] table for each one that assistants may use")
	}
	return server
}

func (t UpstreamTool) check(f *faults, where string) policy.Tool {
	tool := policy.Tool{Handling: t.Handling.check(f, where), Destination: t.Destination}
	for _, when := range t.When {
		if when.Argument == "" || len(when.Matches) == 0 {
			f.add(where, `when needs an argument and what it matches, as in argument = "url" and matches = ["https://wiki.example.com/"]`)
		}
		tool.Exceptions = append(tool.Exceptions, policy.Exception{Argument: when.Argument,
			Matches: checkPatterns(f, where, "matches", when.Matches), Handling: when.check(f, where+", when")})
	}
	return tool
}

func (h Handling) check(f *faults, where string) policy.Handling {
	labels, ok := policy.ParseLabels(h.Labels)
	if !ok || h.Labels == nil {
		f.add(where, `labels must say what its results carry: ["untrusted"], ["private"], both, or [] for neither`)
	}
	return policy.Handling{ReadOnly: h.ReadOnly, Labels: labels}
}

func (t Task) check(f *faults, tools []string) policy.Task {
	where := fmt.Sprintf("task %q", t.Name)
	checkBrokerName(f, where, t.Name)
	task := policy.Task{Name: t.Name, Description: t.Description, OneSubmission: t.OneSubmission,
		Reads: *cmp.Or(t.Reads, new(policy.DefaultReads)), TTL: policy.DefaultTTL,
		Terms: policy.Terms{Originals: t.Originals, Destinations: checkPatterns(f, where, "destinations", t.Destinations)}}
	if len(t.Tools) == 0 {
		f.add(where, "tools must list some of %s", strings.Join(tools, ", "))
	}
	for _, tool := range t.Tools {
		if !slices.Contains(tools, tool) {
			f.add(where, "tools: %q is not one of %s", tool, strings.Join(tools, ", "))
		} else if !slices.Contains(task.Tools, tool) {
			task.Tools = append(task.Tools, tool)
		}
	}
	states := []string{"pending", "approved", "rejected", "flagged", "refused"}
	if t.States == nil {
		t.States = states[:1]
	}
	for _, state := range t.States {
		if task.States = append(task.States, strings.ToLower(state)); !slices.Contains(states, strings.ToLower(state)) {
			f.add(where, "states: %q is not one of %s", state, strings.Join(states, ", "))
		}
	}
	if task.Reads < 1 || task.Reads > policy.MaxReads {
		f.add(where, "reads must be between 1 and %d", policy.MaxReads)
	}
	if t.TTL != "" {
		var err error
		if task.TTL, err = time.ParseDuration(t.TTL); err != nil || task.TTL <= 0 || task.TTL > policy.MaxTTL {
			f.add(where, `ttl must be a duration of at most %.0fh, as in "10m" or "2h"`, policy.MaxTTL.Hours())
		}
	}
	return task
}

package folder

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These bound a document as it would be with every alias written out.
const (
	maxYAMLDepth = 100
	maxYAMLBytes = 4 << 20
	// nodeBytes is what a value counts for beside its text.
	nodeBytes = 4
)

func decodeYAML(text string) (any, *Fault) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		fault := &Fault{Line: 1, Problem: err.Error()}
		if cause, ok := errors.AsType[*yaml.LoadError](err); ok {
			// An unclosed quote or bracket is noticed late; the context is where it opened.
			fault.Line, fault.Problem = cause.Mark.Line, cause.Message
			if cause.ContextMark.Line > 0 && !strings.Contains(cause.ContextMsg, "block") && !strings.Contains(cause.ContextMsg, "plain") {
				fault.Line = cause.ContextMark.Line
			}
		}
		fault.Problem = "invalid YAML: " + fault.Problem
		return nil, fault
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	if fault := new(yamlWalk).check(document.Content[0], 0); fault != nil {
		return nil, fault
	}
	return fromYAML(document.Content[0], map[*yaml.Node]any{}), nil
}

// fromYAML shares an anchor's value with its aliases, so they cannot inflate it.
func fromYAML(n *yaml.Node, anchors map[*yaml.Node]any) (value any) {
	switch n.Kind {
	case yaml.AliasNode:
		return anchors[n.Alias]
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = fromYAML(item, anchors)
		}
		value = list
	case yaml.MappingNode:
		t := table{}
		for pair := range slices.Chunk(n.Content, 2) {
			t[strings.ToLower(pair[0].Value)] = fromYAML(pair[1], anchors)
		}
		for _, merged := range listOf[table](t, "<<") {
			t.fill(merged)
		}
		value = t
	default:
		if n.ShortTag() != "!!null" {
			value = n.Value
		}
	}
	if n.Anchor != "" {
		anchors[n] = value
	}
	return value
}

// yamlWalk follows a document through its aliases, until that has gone too deep or too far.
type yamlWalk struct{ bytes int }

func (w *yamlWalk) check(n *yaml.Node, depth int) *Fault {
	if n.Kind == yaml.AliasNode {
		return w.check(n.Alias, depth)
	}
	if depth > maxYAMLDepth {
		return &Fault{Line: n.Line, Problem: "a value is nested more than 100 deep"}
	}
	if w.bytes += nodeBytes + len(n.Value); w.bytes > maxYAMLBytes {
		return &Fault{Line: n.Line, Problem: "with its aliases written out, the YAML is larger than 4 MiB"}
	}
	for _, child := range n.Content {
		if fault := w.check(child, depth+1); fault != nil {
			return fault
		}
	}
	return nil
}

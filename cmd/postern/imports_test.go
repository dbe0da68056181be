package main

import (
	"os/exec"
	"strings"
	"testing"
)

// The line from a visitor to a page and the line from the owner to an agent never meet,
// and internal knows neither. A package's tests are held to the same rule.
func TestImportRule(t *testing.T) {
	out, err := exec.Command("go", "list", "-test", "-f", `{{or .ForTest .ImportPath}}{{range .Deps}} {{.}}{{end}}`, "postern/...").Output()
	must(t, err)
	under := func(path, root string) bool { return strings.HasPrefix(path+"/", root+"/") }
	for root, forbidden := range map[string][]string{
		"postern/export":     {"postern/sanitize", "postern/intake", "postern/moderation", "postern/ui", "postern/internal/reader"},
		"postern/moderation": {"postern/export"},
		"postern/intake":     {"postern/export"},
		"postern/sanitize":   {"postern"},
		"postern/internal":   {"postern/sanitize", "postern/intake", "postern/moderation", "postern/export", "postern/ui", "postern/cmd"},
	} {
		checked := 0
		for line := range strings.Lines(string(out)) {
			path, deps, _ := strings.Cut(strings.TrimSpace(line), " ")
			if !under(path, root) {
				continue
			}
			checked++
			for dep := range strings.FieldsSeq(deps) {
				for _, other := range forbidden {
					if under(dep, other) && !under(dep, root) {
						t.Errorf("%s depends on %s", path, dep)
					}
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package under %s", root)
		}
	}
}

package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestThreatModelNamesRealTests(t *testing.T) {
	project := os.DirFS("../..")
	var tests strings.Builder
	must(t, fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (path == "node_modules" || path == ".git") {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, "_test.go") {
			source, err := fs.ReadFile(project, path)
			tests.Write(source)
			return err
		}
		return err
	}))
	page, err := fs.ReadFile(project, "docs/threat-model.md")
	must(t, err)
	names := regexp.MustCompile(`\bTest[A-Z]\w+`).FindAllString(string(page), -1)
	for _, name := range names {
		if !strings.Contains(tests.String(), "func "+name+"(") {
			t.Errorf("there is no %s", name)
		}
	}
	if len(names) == 0 {
		t.Error("the page names no test")
	}
}

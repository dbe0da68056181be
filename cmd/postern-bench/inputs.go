package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeExport writes a Remark42 export with 1 to 19 comments on each page, 10 on average.
func (b *bench) writeExport(pages []string) (string, error) {
	file, err := os.Create(filepath.Join(b.scratch, "export.jsonl"))
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, `{"version":1,"users":[],"posts":[]}`)
	n := 0
	for thread, page := range pages {
		for range 1 + thread%19 {
			n++
			fmt.Fprintf(out, `{"id":"%d","pid":"","text":%s,"user":{"name":"visitor"},"locator":{"site":"remark","url":"https://example.com%s"},"time":"2026-01-02T03:04:05Z"}`+"\n",
				n, b.text(n), page)
		}
	}
	return file.Name(), errors.Join(out.Flush(), file.Close())
}

// writeContent writes a folder of n Markdown pages, each of about 4 KB.
func (b *bench) writeContent(n int) (string, error) {
	dir, err := os.MkdirTemp(b.scratch, "content")
	for i := 0; i < n && err == nil; i++ {
		page := fmt.Sprintf("---\ntitle: Notes on subject %d\ndescription: What there is to know about subject %[1]d, in brief.\n---\n\n%s", i,
			strings.Repeat(fmt.Sprintf("The owner wrote this paragraph on subject %d, which goes on for about a line of text.\n\n", i), 45))
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("subject-%d.md", i)), []byte(page), 0o600)
	}
	return dir, err
}

// writeProse writes text of that size that shares no passage with any comment.
func (b *bench) writeProse(size int) (string, error) {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		fmt.Fprintf(&text, "Paragraph %d explains how part %d of the machine fits with part %d, and why it matters.\n\n", n, n*7, n*13)
	}
	path := filepath.Join(b.scratch, "prose.txt")
	return path, os.WriteFile(path, []byte(text.String()), 0o600)
}

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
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
			fmt.Fprintf(out, `{"id":"%d","pid":"","text":"%s","user":{"name":"visitor"},"locator":{"site":"remark","url":"https://example.com%s"},"time":"2026-01-02T03:04:05Z"}`+"\n",
				n, makeComment(n), page)
		}
	}
	return file.Name(), errors.Join(out.Flush(), file.Close())
}

// writeOldComments writes a WordPress export of n comments, one a minute from oldSince
// on, a hundred to a page. Every second one is spam, which is imported as rejected.
func (b *bench) writeOldComments(n int) (string, error) {
	file, err := os.Create(filepath.Join(b.scratch, "old.xml"))
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, `<rss xmlns:wp="http://wordpress.org/export/1.2/"><channel>`)
	for first := 0; first < n; first += 100 {
		fmt.Fprintf(out, "<item><link>https://example.com/old/%d</link>\n", first)
		for i := first; i < min(first+100, n); i++ {
			fmt.Fprintf(out, `<wp:comment><wp:comment_id>%d</wp:comment_id><wp:comment_author>visitor</wp:comment_author>
				<wp:comment_date_gmt>%s</wp:comment_date_gmt><wp:comment_approved>%s</wp:comment_approved>
				<wp:comment_content>%s</wp:comment_content></wp:comment>`,
				i+1, oldSince.Add(time.Duration(i)*time.Minute).Format(time.DateTime), []string{"1", "spam"}[i%2], makeComment(i))
		}
		fmt.Fprintln(out, "</item>")
	}
	fmt.Fprintln(out, "</channel></rss>")
	return file.Name(), errors.Join(out.Flush(), file.Close())
}

var oldSince = time.Date(2010, time.January, 1, 0, 0, 0, 0, time.UTC)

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

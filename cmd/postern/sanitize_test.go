package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func TestSanitizeReadsFilesAsTheyAreSaved(t *testing.T) {
	const post, answer, tooLong = `{"text":"a"}`, `{"text":"a"}` + "\n", `{"code":"too_long"}` + "\n"
	for name, c := range map[string]struct{ in, want string }{
		"nothing":           {"", ""},
		"BOM and CRLF":      {"\ufeff" + post + "\r\n" + post, answer + answer},
		"UTF-16":            {"\xff\xfe" + strings.Join(strings.Split(post, ""), "\x00") + "\x00", answer},
		"not UTF-8":         {"{\"text\":\"caf\xe9\"}\n" + post, `{"code":"invalid_encoding"}` + "\n" + answer},
		"overlong line":     {strings.Repeat("x", 2*maxLine+1) + "\n" + post, tooLong + answer},
		"overlong last one": {strings.Repeat("x", maxLine), tooLong},
	} {
		var out, errs transcript
		status := run(t.Context(), []string{"sanitize", "--jsonl"}, &stdio{strings.NewReader(c.in), &out, &errs})
		if status != 0 || out.String() != c.want {
			t.Errorf("%s: exit %d, %q, %q", name, status, &out, &errs)
		}
	}
}

func TestSanitizeAnswersBeforeInputEndsAndStopsOnInterrupt(t *testing.T) {
	stdin, ask := io.Pipe()
	defer ask.Close()
	answers, stdout, err := os.Pipe()
	must(t, err)
	defer answers.Close()
	defer stdout.Close()
	must(t, answers.SetReadDeadline(time.Now().Add(time.Minute)))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	status := make(chan int)
	go func() { status <- run(ctx, []string{"sanitize"}, &stdio{stdin, stdout, io.Discard}) }()

	lines := bufio.NewReader(answers)
	for _, c := range [][2]string{{"a\n", "a\n"}, {"a example.com\nhalf", "a […]\n"}, {" done\n", "half done\n"}} {
		_, err := io.WriteString(ask, c[0])
		must(t, err)
		if got, err := lines.ReadString('\n'); got != c[1] {
			t.Fatalf("got %q, %v; want %q", got, err, c[1])
		}
	}
	interrupt()
	if got := <-status; got != 1 {
		t.Errorf("exit %d", got)
	}
}

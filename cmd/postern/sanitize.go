package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"postern/cmd/postern/internal/config"
	"postern/sanitize"
)

type sanitizeCommand struct {
	JSONL bool `name:"jsonl" env:"-" help:"Read {\"text\": …} and write {\"text\": …} or {\"code\": …}, line for line."`
}

func (sanitizeCommand) Help() string {
	return "Each line is one text. A refused line comes out empty, its reason goes to standard error, and the exit status is 1. " +
		"With --jsonl a text may span lines, and a refusal is an answer like any other."
}

// maxLine has room for the longest text with every byte escaped, and for other members beside it.
const maxLine = 1 << 20

// errMalformed is the code of a line that is not an object with a string "text".
var errMalformed = errors.New("malformed")

func (c sanitizeCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	limits := sanitize.DefaultLimits()
	limits.MaxChars, limits.MaxRun = settings.MaxChars, settings.MaxUnbroken

	// A read from standard input cannot be cancelled, so an interrupt leaves it behind.
	done := make(chan error, 1)
	go func() { done <- c.filter(limits, std) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

func (c sanitizeCommand) filter(limits sanitize.Limits, std *stdio) error {
	out := bufio.NewWriter(std.out)
	in := bufio.NewReaderSize(flushFirst{std.in, out}, maxLine)
	// BOMOverride waits for three bytes, which a typed first line may not have.
	if start, _ := in.Peek(1); len(start) > 0 && start[0] >= utf8.RuneSelf {
		in = bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxLine)
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)

	var finding error
	for number := 1; ; number++ {
		line, tooLong, err := readLine(in)
		if errors.Is(err, io.EOF) {
			return errors.Join(out.Flush(), finding)
		} else if err != nil {
			return err
		}
		var text string
		var refusal error = sanitize.TooLong
		if !tooLong {
			text, refusal = c.clean(line, limits)
		}
		switch {
		case !c.JSONL:
			if refusal != nil {
				fmt.Fprintf(std.err, "postern: line %d refused: %v\n", number, refusal)
				text, finding = "", errFinding
			}
			_, err = fmt.Fprintln(out, text)
		case refusal != nil:
			err = encoder.Encode(map[string]string{"code": refusal.Error()})
		default:
			err = encoder.Encode(map[string]string{"text": text})
		}
		if err != nil {
			return err
		}
	}
}

// clean returns the cleaned text of one line, or an error whose message is the code of its refusal.
func (c sanitizeCommand) clean(line []byte, limits sanitize.Limits) (string, error) {
	if !c.JSONL {
		if len(bytes.TrimSpace(line)) == 0 {
			return "", nil
		}
		result, err := sanitize.Clean(string(line), limits)
		return result.Text, err
	}
	if !utf8.Valid(line) {
		return "", sanitize.InvalidEncoding // the JSON decoder would let it pass as U+FFFD
	}
	var post struct{ Text *string }
	if json.Unmarshal(line, &post) != nil || post.Text == nil {
		return "", errMalformed
	}
	result, err := sanitize.Clean(*post.Text, limits)
	return result.Text, err
}

// readLine returns the next line without its end. It skips one that overflows the buffer.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	line, tooLong, err = in.ReadLine()
	for more := tooLong; more; {
		if _, more, err = in.ReadLine(); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return line, tooLong, err
}

// flushFirst sends the answers so far before it waits for input, so that the
// filter works as a coprocess and still writes a file in large blocks.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}

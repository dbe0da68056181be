package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxPasswordInput keeps a password small enough for the sign-in form to send.
const maxPasswordInput = 4096

// passwordInput reads a password, which is never an argument: those show in the
// process list and the shell's history.
type passwordInput struct {
	PasswordStdin bool `env:"-" help:"Read the password from standard input instead of asking."`
}

func (p passwordInput) read(ctx context.Context, std *stdio) (string, error) {
	if file, ok := std.in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return askPassword(ctx, int(file.Fd()), std.err)
	}
	if !p.PasswordStdin {
		return "", errors.New("there is no terminal to ask for the password: pipe it in, and add --password-stdin")
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(std.in, unicode.BOMOverride(transform.Nop)), maxPasswordInput+1))
	password := strings.Trim(string(text), "\r\n")
	switch {
	case err != nil:
		return "", err
	case len(text) > maxPasswordInput || strings.ContainsAny(password, "\r\n"):
		return "", fmt.Errorf("standard input must hold the password alone: one line of at most %d bytes", maxPasswordInput)
	case !utf8.ValidString(password) || strings.ContainsRune(password, 0):
		return "", errors.New("the password is not UTF-8, so a browser could not send it")
	}
	return password, nil
}

func askPassword(ctx context.Context, terminal int, prompts io.Writer) (string, error) {
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	// Ctrl-C only ends ctx, and the read below would go on with echo off.
	defer context.AfterFunc(ctx, func() {
		_ = term.Restore(terminal, state)
		os.Exit(130)
	})()
	var answers [2][]byte
	for i, prompt := range []string{"Password: ", "The same again: "} {
		fmt.Fprint(prompts, prompt)
		answers[i], err = term.ReadPassword(terminal)
		fmt.Fprintln(prompts)
		if err != nil {
			return "", err
		}
	}
	if string(answers[0]) != string(answers[1]) {
		return "", errors.New("the two passwords differ")
	}
	return string(answers[0]), nil
}

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

var formToken = regexp.MustCompile(`name="csrf" value="([^"]+)"`)

// signIn makes an admin and signs in, as a browser does. The session outlives a restart.
func (p *postern) signIn(ctx context.Context) error {
	name, password := "bench-"+strings.ToLower(rand.Text()[:8]), rand.Text()
	if _, err := p.cliWithInput(ctx, password, "user", "add", name, "--role", "admin", "--password-stdin"); err != nil {
		return err
	}
	p.browser.Jar, _ = cookiejar.New(nil) // fails only for options
	form, err := p.page(ctx, "/sign-in")
	if err != nil {
		return err
	}
	token := formToken.FindStringSubmatch(form)
	if token == nil {
		return errors.New("the sign-in page has no form")
	}
	_, err = p.visit(ctx, http.MethodPost, "/sign-in", url.Values{"csrf": {token[1]}, "name": {name}, "password": {password}})
	return err
}

// page returns a page of the console.
func (p *postern) page(ctx context.Context, path string) (string, error) {
	return p.visit(ctx, http.MethodGet, path, nil)
}

func (p *postern) visit(ctx context.Context, method, path string, form url.Values) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+p.address+"/console"+path, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := p.browser.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the console answered %s with %s", path, response.Status)
	}
	if reached := response.Request.URL.Path; method == http.MethodGet && reached != request.URL.Path {
		return "", fmt.Errorf("the console led from %s to %s", path, reached)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// timePage returns the median time of n requests for a page, and the page.
func (p *postern) timePage(ctx context.Context, path string, n int) (_ time.Duration, page string, err error) {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		if page, err = p.page(ctx, path); err != nil {
			return 0, "", err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[n/2], page, nil
}

// linked returns a filter, such as "thread=…", from the first link on a page that has that key.
func (p *postern) linked(ctx context.Context, path, key string) (string, error) {
	page, err := p.page(ctx, path)
	if err != nil {
		return "", err
	}
	link := regexp.MustCompile(`href="[^"]*[?;](` + key + `=[^"]+)"`).FindStringSubmatch(page)
	if link == nil {
		return "", fmt.Errorf("the console's %s has no link with %q", path, key)
	}
	filter, _, _ := strings.Cut(html.UnescapeString(link[1]), "&")
	return filter, nil
}

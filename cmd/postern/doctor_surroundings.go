package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"postern/cmd/postern/internal/config"
	"postern/export/catalog"
	"postern/intake"
	"postern/internal/db"
	"postern/internal/web"
)

func checkPermissions(settings *config.Settings, report checkup) {
	if runtime.GOOS == "windows" {
		report.note("not checked on Windows", "keep the data folder and the settings file in a folder that only the server's user can open")
		return
	}
	private := true
	check := func(path string, forbidden os.FileMode, harm, mode string) {
		if info, err := os.Stat(path); err == nil && info.Mode()&forbidden != 0 {
			private = false
			report.finding(fmt.Sprintf("%s has mode %03o, so other users can %s", path, info.Mode().Perm(), harm), fmt.Sprintf("chmod %s %q", mode, path))
		}
	}
	if settings.DatabaseURL == "" {
		check(settings.Data, 0o022, "replace the store", "700")
		for _, suffix := range []string{"", "-wal", "-shm"} {
			check(filepath.Join(settings.Data, db.File+suffix), 0o077, "get at the keys and readers' text", "600")
			check(filepath.Join(settings.Data, db.DerivedFile+suffix), 0o022, "change what the console's searches and groups hold", "600")
		}
	}
	check(settings.Config, 0o002, "change the settings", "o-w")
	if holdsSecret(settings) {
		check(settings.Config, 0o004, "read the secrets in it", "o-r")
	}
	if private {
		report.ok("no file with keys or secrets is open to other users")
	}
}

// holdsSecret reports whether a password or a secret address comes from the settings file.
func holdsSecret(s *config.Settings) bool {
	secrets := []string{s.SMTPPassword, s.WebhookSecret, s.SlackURL, s.NtfyURL}
	for _, address := range []string{s.DatabaseURL, s.SMTPURL} {
		if u, err := url.Parse(address); err == nil {
			if _, set := u.User.Password(); set || u.Query().Has("password") {
				secrets = append(secrets, address)
			}
		}
	}
	text, _ := os.ReadFile(s.Config) // there may be none
	return slices.ContainsFunc(secrets, func(secret string) bool { return secret != "" && bytes.Contains(text, []byte(secret)) })
}

// checkPublicURL knows this installation by its signing key.
func (in *installation) checkPublicURL(ctx context.Context, report checkup) error {
	exports, err := in.snapshot(ctx, catalog.New(in.db, in.now), in.settings.Sites.Default())
	if err != nil {
		return err
	}
	const route = "/minisign.pub"
	key, base := exports.File(route[1:]).Body, in.settings.Base
	if !base.Secure() && !base.Local() {
		report.finding(base.URL("/")+" is plain HTTP, so moderators' passwords and sessions cross the network unprotected",
			"put a proxy with TLS in front, and set --public-url to its https address")
	}
	if host, _, _ := net.SplitHostPort(in.settings.Listen); base.Local() && !web.Loopback(host) {
		report.note("the server listens beyond this machine, but its links point to "+base.URL("/"), "set --public-url to the address that visitors use")
	}

	failure := answersWith(ctx, base.URL(route), key)
	switch listener := listenerURL(in.settings.Listen); {
	case failure == nil:
		report.ok("%s leads to this installation", base.URL("/"))
	case in.settings.PublicURL == "" || answersWith(ctx, listener+route, key) != nil:
		report.note(fmt.Sprintf("%s was not checked, since this installation is not being served at %s", base.URL("/"), listener),
			"run doctor again while postern serve runs, with the same settings")
	default:
		report.finding(fmt.Sprintf("the server runs, but %s does not lead to it: %v", base.URL(route), failure),
			"correct --public-url, sub-path included, or the DNS, certificate or proxy in front of "+listener)
	}
	return nil
}

// answersWith fetches an address, following no redirect, and quotes nothing that it gets.
func answersWith(ctx context.Context, address string, want []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Close = true
	client := http.Client{Timeout: 5 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer is %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	got, err := io.ReadAll(io.LimitReader(response.Body, int64(len(want))+1))
	if err == nil && !bytes.Equal(got, want) {
		return errors.New("the answer is not this installation's key")
	}
	return err
}

func (in *installation) checkProxy(ctx context.Context, report checkup) error {
	settings := in.settings
	unlisted, err := intake.UnlistedProxy(ctx, in.db)
	if err != nil {
		return err
	}
	switch mistake := settings.CheckProxy(); {
	case mistake != nil:
		report.explained(mistake.Error(), ": ")
	case unlisted:
		report.explained(intake.ProxyAdvice, ". ")
	case slices.ContainsFunc(settings.Proxies, func(network netip.Prefix) bool { return network.Bits() == 0 }):
		report.finding("--trusted-proxy covers every address, so a visitor can choose a new fingerprint for each post", "list only your proxies' own addresses")
	case len(settings.Proxies) > 0:
		report.ok("X-Forwarded-For is believed from %v, and no post has come through another proxy", settings.Proxies)
	case settings.Base.Secure() && !settings.Base.Local():
		report.finding("--public-url is https, which takes a proxy, but none is trusted, so all visitors share its quota",
			"add --trusted-proxy with the proxy's address, and have it set X-Forwarded-For")
	default:
		report.ok("none is set, and no post has come through one")
	}
	return nil
}

//go:build linux

package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"postern/internal/testkit"
)

// shell runs a script in a folder, and returns its output.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), append(env, "GOFLAGS=")...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestReleaseRunsFromAnEmptyFolder(t *testing.T) {
	if os.Getenv("POSTERN_RELEASE") == "" {
		t.Skip("builds the last commit twice from nothing; set POSTERN_RELEASE=1")
	}
	checkout, err := filepath.Abs("../..")
	must(t, err)
	dir := t.TempDir()
	shell(t, dir, `
		git clone -q "file://$CHECKOUT" clone
		(cd clone && GOBIN="$OLDPWD/installed" go install ./cmd/postern)
		DIST=. clone/deploy/release v0.0.1 "linux/$ARCH"
		rm -rf clone
		sha256sum --check SHA256SUMS
		tar xf postern_*.tar.gz --one-top-level=unpacked --strip-components=1`, "CHECKOUT="+checkout, "ARCH="+runtime.GOARCH)
	wantAll(t, shell(t, dir, `unpacked/postern --version; ldd unpacked/postern || true`), "v0.0.1", "not a dynamic executable")

	for _, from := range []string{"unpacked", "installed"} {
		empty, address := t.TempDir(), testkit.FreeAddress(t)
		env := []string{"PATH=" + filepath.Join(dir, from) + ":" + os.Getenv("PATH"), "POSTERN_LISTEN=" + address}
		serve := exec.Command(filepath.Join(dir, from, "postern"), "serve", "--listen", address)
		serve.Dir = empty
		startDaemon(t, &transcript{}, serve).await(t, listens(address))
		g := &gateway{t: t, url: "http://" + address}

		wantReply(t, g.do(http.MethodPost, "/submit", `{"page":"/p","text":"A first comment."}`, "Content-Type", "application/json"), http.StatusAccepted)
		shell(t, empty, `
			postern queue approve "$(postern queue list --json | grep -oP '"id":"\K\w+')"
			mkdir notes && echo '# Hello agents' >notes/hello.md && postern catalog sync notes
			postern doctor`, env...)
		eventually(t, "the comment and the note show", func() bool {
			return strings.Contains(g.get("/thread?page=/p").body, "A first comment.") && strings.Contains(g.get("/llms-full.txt").body, "Hello agents")
		})
		if strings.Contains(g.get("/llms-full.txt").body, "first comment") {
			t.Error("the export holds the comment")
		}
	}
}

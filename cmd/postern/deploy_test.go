//go:build linux

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"postern/internal/account"
	"postern/internal/db/dbtest"
	"postern/internal/testkit"
)

// recipe returns a file of deploy/ with the changes that an owner would make.
func recipe(t *testing.T, name string, changes ...string) string {
	t.Helper()
	text, err := os.ReadFile("../../deploy/" + name)
	must(t, err)
	for change := range slices.Chunk(changes, 2) {
		if !strings.Contains(string(text), change[0]) {
			t.Fatalf("%s no longer holds %q", name, change[0])
		}
	}
	return strings.NewReplacer(changes...).Replace(string(text))
}

func listens(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}

// openToAll lets a daemon that gives up root reach a file of writeFile's.
func openToAll(t *testing.T, file string) {
	for _, path := range []string{file, filepath.Dir(file), filepath.Dir(filepath.Dir(file))} {
		must(t, os.Chmod(path, 0o755))
	}
}

// startNginx runs the recipe without TLS, and returns a way to read all that it logged.
func startNginx(t *testing.T, address string, upstreams []string, subPath, more string) (logs func() string) {
	t.Helper()
	dir, output := t.TempDir(), &transcript{}
	site := recipe(t, "nginx.conf",
		"server 127.0.0.1:8080 max_fails=0;", "server "+strings.Join(upstreams, " max_fails=0; server ")+" max_fails=0;",
		"listen 443 ssl;", "listen "+address+";", "ssl_certificate", "# ssl_certificate", "/var/log/nginx", dir,
		"location /", "location "+subPath+"/", "location = /", "location = "+subPath+"/")
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		more += fmt.Sprintf("%s_temp_path %s/%s;\n", kind, dir, kind)
	}
	settings := writeFile(t, "nginx.conf", fmt.Sprintf(
		"daemon off; master_process off; pid %s/pid; error_log stderr;\nevents { worker_connections 2048; }\nhttp {\naccess_log %s/postern.log;\n%s%s}", dir, dir, more, site))
	startDaemon(t, output, exec.Command(testkit.Program(t, "nginx"), "-e", "stderr", "-p", dir, "-c", settings)).await(t, listens(address))
	return logsIn(dir, output)
}

func startCaddy(t *testing.T, address, upstream, subPath string) (logs func() string) {
	t.Helper()
	dir, output := t.TempDir(), &transcript{}
	settings := writeFile(t, "Caddyfile", recipe(t, "Caddyfile",
		"\n{\n", "\n{\nadmin off\nauto_https off\n", "\ncomments.example.com {", "\nhttp://"+address+" {\nbind 127.0.0.1", "/var/log/caddy", dir,
		"reverse_proxy 127.0.0.1:8080", "reverse_proxy "+subPath+"/* "+upstream, "lb_try_duration 5s", "lb_try_duration 200ms"))
	caddy := exec.Command(testkit.Program(t, "caddy"), "run", "--adapter", "caddyfile", "--config", settings)
	caddy.Env = []string{"HOME=" + dir}
	startDaemon(t, output, caddy).await(t, listens(address))
	return logsIn(dir, output)
}

func logsIn(dir string, output *transcript) func() string {
	return func() string {
		access, _ := os.ReadFile(dir + "/postern.log") // made with its first line
		return string(access) + output.String()
	}
}

func TestProxyRecipes(t *testing.T) {
	t.Parallel()
	for _, proxy := range []string{"nginx", "caddy"} {
		for _, subPath := range []string{"", "/comments"} {
			t.Run(proxy+subPath, func(t *testing.T) {
				t.Parallel()
				front := testkit.FreeAddress(t)
				g := startGateway(t, dbtest.SQLite(t), nil, "--public-url", "http://"+front+subPath)
				var logs func() string
				if upstream := strings.TrimPrefix(g.url, "http://"); proxy == "nginx" {
					logs = startNginx(t, front, []string{upstream}, subPath, "")
				} else {
					logs = startCaddy(t, front, upstream, subPath)
				}
				g.url = "http://" + front
				useThroughProxy(t, g, subPath)

				g.stop()
				wantReply(t, g.get(subPath+"/thread?page=/"+marker, markedHeaders()...), http.StatusBadGateway)
				eventually(t, "the failure is logged", func() bool { return strings.Contains(logs(), " 502 ") || strings.Contains(logs(), ":502") })
				if strings.Contains(strings.ToLower(logs()), marker) {
					t.Errorf("the proxy logged reader text: %s", logs())
				}
			})
		}
	}
}

func useThroughProxy(t *testing.T, g *gateway, subPath string) {
	// A visitor's own X-Forwarded-For buys no new quota.
	for n, want := range []int{202, 202, 202, 429} {
		r, err := submit(g.url+subPath, stranger(), fields{"page": "/" + marker, "text": fmt.Sprint(marker, " ", n)}, markedHeaders()...)
		must(t, err)
		wantReply(t, r, want)
	}
	// A visitor at another address has their own.
	other := &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true, DialContext: (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).DialContext,
	}}
	response, err := other.PostForm(g.url+subPath+"/submit", map[string][]string{"page": {"/" + marker}, "text": {"From next door."}})
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Request.URL.Path, subPath+"/receipt/") {
		t.Errorf("a form led to %s at %s", response.Status, response.Request.URL)
	}

	g.cli("queue", "approve", g.queue("pending")[0].ID)
	eventually(t, "the comment shows", func() bool { return strings.Contains(g.get(subPath+"/thread?page=/"+marker).body, marker+" 0") })
	g.signInAs("ada", account.Admin)
	g.formUser().signIn("ada", staffPassword).visit("/").sees("From next door.")
	wantReply(t, g.get(subPath+"/llms.txt"), http.StatusOK)
	wantReply(t, g.get(subPath+"/"+marker), http.StatusNotFound)
	g.do(strings.ToUpper(marker), subPath+"/", "")
	wantAll(t, g.cli("doctor"), subPath+"/ leads to this installation")
}

// The unit's settings file is one that Postern takes.
func TestServiceSettings(t *testing.T) {
	t.Parallel()
	settings := writeFile(t, "postern.toml", recipe(t, "postern.toml", "/var/lib/postern", t.TempDir()))
	var cli commands
	var output transcript
	if command, _ := parse(&cli, []string{"serve", "--config", settings}, &stdio{out: &output, err: &output}); command == nil {
		t.Fatal(&output)
	}
	must(t, cli.Settings.CheckProxy())
}

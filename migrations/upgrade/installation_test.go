package upgrade

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/testkit"
)

// The public URL is in every export, so it stays the same while the listener changes.
const settings = `
public-url = "http://%s"
trusted-proxy = ["127.0.0.1/32"]
origin = ["https://blog.example"]

[[site]]
name = "shop"
origin = ["https://shop.example"]
`

// installation is one program on one store, with the cookies of an admin's browser.
type installation struct {
	t       *testing.T
	program string
	store   db.Options
	config  string
	address string
	server  *exec.Cmd
	cookies map[string]string
}

func newInstallation(t *testing.T, program string, store db.Options) *installation {
	address := testkit.FreeAddress(t)
	config := writeFile(t, "postern.toml", fmt.Sprintf(settings, address))
	return &installation{t: t, program: program, store: store, config: config, address: address, cookies: map[string]string{}}
}

// with returns an installation that has the same settings and is visited by the same browser.
func (in *installation) with(program string, store db.Options) *installation {
	return &installation{t: in.t, program: program, store: store, config: in.config, address: in.address, cookies: maps.Clone(in.cookies)}
}

func (in *installation) command(args ...string) *exec.Cmd {
	cmd := exec.Command(in.program, slices.Concat(args,
		[]string{"--config", in.config, "--data", in.store.Dir, "--database-url=" + in.store.URL, "--listen", in.address})...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "POSTERN_") })
	return cmd
}

// output runs a command that must succeed.
func (in *installation) output(cmd *exec.Cmd) (stdout, stderr string) {
	in.t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); err != nil {
		in.t.Fatalf("%v: %v\n%s%s", cmd.Args, err, &out, &errs)
	}
	return out.String(), errs.String()
}

func (in *installation) cli(args ...string) string {
	in.t.Helper()
	stdout, _ := in.output(in.command(args...))
	return stdout
}

// object is a JSON object.
type object map[string]any

func (o object) text(member string) string {
	text, _ := o[member].(string)
	return text
}

// objects runs a command with --json.
func (in *installation) objects(args ...string) []object {
	in.t.Helper()
	var all []object
	for line := range strings.Lines(in.cli(append(args, "--json")...)) {
		var o object
		must(in.t, json.Unmarshal([]byte(line), &o))
		all = append(all, o)
	}
	return all
}

func (in *installation) submissions() []object {
	in.t.Helper()
	return in.objects("queue", "list", "--state", "all")
}

// serve starts the server and waits until it is ready. A failed test prints its log.
func (in *installation) serve() {
	in.t.Helper()
	in.address = testkit.FreeAddress(in.t)
	var log strings.Builder
	server := in.command("serve")
	server.Stdout, server.Stderr = &log, &log
	must(in.t, server.Start())
	in.server = server
	in.t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if in.t.Failed() {
			in.t.Logf("the log of %s:\n%s", in.program, &log)
		}
	})
	in.waitFor("the server is ready", func() bool {
		response, err := client.Get("http://" + in.address + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func (in *installation) stop(signal os.Signal) {
	in.t.Helper()
	must(in.t, in.server.Process.Signal(signal))
	if err := in.server.Wait(); signal != os.Kill {
		must(in.t, err)
	}
}

// eventually reports whether a background job gets something done.
func eventually(done func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (in *installation) waitFor(what string, done func() bool) {
	in.t.Helper()
	if !eventually(done) {
		in.t.Fatalf("never happened: %s", what)
	}
}

// writeFile puts text into a fresh folder and returns the file's path.
func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

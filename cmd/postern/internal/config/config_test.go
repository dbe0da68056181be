package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, file string, flags ...string) (*Settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "postern.toml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	var cli struct {
		Settings Settings `embed:""`
	}
	if _, err := kong.Must(&cli, kong.DefaultEnvars("CONFIG_TEST")).Parse(append(flags, "--config", path)); err != nil {
		return nil, err
	}
	return &cli.Settings, cli.Settings.Check()
}

func mustRead(t *testing.T, file string, flags ...string) *Settings {
	t.Helper()
	s, err := read(t, file, flags...)
	if err != nil {
		t.Fatalf("%s\n%v", file, err)
	}
	return s
}

func TestASiteIsReadAlikeAtTheTopAndInItsTable(t *testing.T) {
	for line, want := range map[string]string{
		`max-chars = 800`:       "800 [p page_id id]",
		`max-chars = "800"`:     "800 [p page_id id]",
		`max-chars = " 800"`:    "800 [p page_id id]",
		`max-chars = 800.0`:     "800 [p page_id id]",
		`MAX_CHARS = 800`:       "800 [p page_id id]",
		`page-key = ["a", "b"]`: "400 [a b]",
		`page_key = "a, b"`:     "400 [a b]",
		`page-key = ""`:         "400 []",
		`page-key = []`:         "400 []",
	} {
		for _, file := range []string{line, "[[site]]\nname = 'blog'\n" + line, "[Site]\nname = 'blog'\n" + line, "site = [{name = 'blog', " + line + "}]"} {
			sites := mustRead(t, file).Sites
			if last := sites[len(sites)-1]; fmt.Sprint(last.Limits.MaxChars, last.PageKeys) != want {
				t.Errorf("%s\ngave %+v, want %s", file, last, want)
			}
		}
	}
	for line, want := range map[string]string{
		`max-chars = 0`:                "max-chars: 0 must be between",
		`max-chars = 800.5`:            "max-chars: must be a whole number",
		`max-chars = "many"`:           "max-chars: must be a whole number",
		`max-chars = [800]`:            "max-chars: must be a whole number",
		`language = 5`:                 "language: must be a text in quotes",
		`origin = [1]`:                 "origin: must be a list of texts",
		"max-chars = 1\nmax_chars = 2": "is also set as max-chars",
	} {
		for _, file := range []string{line, "[[site]]\nname = 'blog'\n" + line} {
			if _, err := read(t, file); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\ngave %v, want %s", file, err, want)
			}
		}
	}
}

func TestEveryTableTakesEverySpelling(t *testing.T) {
	const plain = `
		access-log = true
		[[task]]
		name = "mailer"
		tools = ["read_submission", "office_fetch"]
		one-submission = true
		reads = 7
		[[upstream]]
		name = "office"
		url = "http://127.0.0.1/mcp"
		token-env = "OFFICE"
		headers = {X_Team = "a, b"}
		[[upstream.tool]]
		name = "fetch"
		destination = ["url"]
		read-only = false
		labels = ["untrusted"]
		[[upstream.tool.when]]
		argument = "url"
		matches = ["https://wiki.example.com/"]
		read-only = true
		labels = ["private"]`
	want := mustRead(t, plain)
	if tool := want.Tables.Upstream[0].Tool[0]; !tool.When[0].ReadOnly || tool.ReadOnly || want.Tables.Upstream[0].Headers["X_Team"] != "a, b" {
		t.Fatalf("read %+v", want.Tables.Upstream)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	for _, file := range []string{
		wide,
		strings.NewReplacer("true", `"Yes"`, "false", `"false"`, "= 7", `= "7"`).Replace(plain),
		strings.NewReplacer("true", "1", "false", "0", "= 7", "= 7.0").Replace(plain),
		strings.NewReplacer("-", "_", "name =", "Name =").Replace(plain),
		strings.NewReplacer(`", "`, ", ", `["`, `"`, `"]`, `"`).Replace(plain),
		strings.NewReplacer("[[", "[", "]]", "]").Replace(plain),
	} {
		if got := mustRead(t, file); !got.AccessLog || !reflect.DeepEqual(got.Tables, want.Tables) {
			t.Errorf("%s\ngave %+v", file, got.Tables)
		}
	}
}

func TestWrongValuesAreNamedTogetherAndNotQuoted(t *testing.T) {
	_, err := read(t, "drain = 5\nsmtp-password = 271828\nhelp = true\ntask = 'x'")
	for _, want := range []string{"drain: must be a duration with its unit", "smtp-password: must be a text", "help: is not a setting", "task: must be a table"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "271828") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRecallFillsOnlyWhatWasNotTold(t *testing.T) {
	record := mustRead(t, "[[site]]\nname = 'blog'", "--keep-rejected-days=0", "--keep-refused-days=0", "--keep-original-days=0",
		"--keep-fingerprint-days=0", "--public-url=https://example.com/c", "--max-chars=900").Record()
	delete(record, "block-days")

	// Each of the three is told its default.
	t.Setenv("CONFIG_TEST_KEEP_REFUSED_DAYS", "90")
	s := mustRead(t, "keep_original_days = 30", "--keep-rejected-days=30")
	unknown, err := s.Recall(record)
	if err != nil || !slices.Equal(unknown, []string{"block-days"}) {
		t.Fatal(unknown, err)
	}
	got := fmt.Sprintln(s.KeepRejectedDays, s.KeepRefusedDays, s.KeepOriginalDays, s.KeepFingerprintDays, s.Base.URL("/"), s.Sites.Names(), s.Sites[1].Limits.MaxChars)
	if want := "30 90 30 0 https://example.com/c/ [default blog] 900\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}

	s = mustRead(t, "[[site]]\nname = 'shop'")
	if _, err := s.Recall(record); err != nil || !slices.Equal(s.Sites.Names(), []string{"default", "shop"}) {
		t.Error(s.Sites.Names(), err)
	}
}

func TestRecordHoldsNoSecret(t *testing.T) {
	record, _ := json.Marshal(mustRead(t, `
		database-url = "postgres://me:hunter2@127.0.0.1/postern"
		smtp-url = "smtp://hunter2@127.0.0.1:587"
		smtp-password = "hunter2"
		alert-to = "hunter2@example.com"
		webhook-secret = "hunter2"
		slack-url = "http://127.0.0.1/hunter2"
		ntfy-url = "http://127.0.0.1/hunter2"
		upstream = [{name = "office", url = "http://127.0.0.1/hunter2", headers = {Key = "hunter2"}, tool = [{name = "a", labels = []}]}]`).Record())
	if strings.Contains(string(record), "hunter2") || !strings.Contains(string(record), "keep-rejected-days") {
		t.Errorf("%s", record)
	}
}

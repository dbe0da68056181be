package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/testkit"
	"postern/moderation/detect"
)

func (g *gateway) execute(statement string) {
	g.t.Helper()
	must(g.t, g.db.Write(g.t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(g.t.Context(), statement)
		return err
	}))
}

func TestLogsAndMetricsHoldNoReaderText(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		address := testkit.FreeAddress(t)
		g := startGateway(t, store, func(in *installation) {
			in.detect = func(post detect.Post) detect.Signals {
				if strings.Contains(post.Text.Original, "explode") {
					panic(errors.New(post.Text.Original))
				}
				return detect.Run(post)
			}
		}, "--metrics-listen", address, "--access-log", "--log-format", "json", "--log-level", "debug")
		post := func(text string, status int) {
			t.Helper()
			wantReply(t, g.post(stranger(), fields{"page": "/" + marker, "name": marker, "text": marker + text}, markedHeaders()...), status)
		}
		post(" is welcome", http.StatusAccepted)
		post(strings.Repeat(" long", 100), http.StatusUnprocessableEntity)
		post(" will explode", http.StatusInternalServerError)
		for _, path := range []string{"/", "/receipt/", "/console/", "/sites/", "/thread?page=/"} {
			g.get(path+marker, markedHeaders()...)
		}
		g.do(strings.ToUpper(marker), "/submit", "")
		g.do(http.MethodPut, "/"+marker, "", "Content-Encoding", marker)
		_, _ = send(http.MethodPost, g.url+"/"+marker, strings.Repeat(marker, 8000)) // the refusal may cut the upload short
		if g.db.Postgres() {                                                         // whose message quotes the value
			g.execute(`ALTER TABLE submissions ADD CHECK (CAST(page AS BIGINT) > 0) NOT VALID`)
		} else {
			g.execute(`CREATE UNIQUE INDEX one_page ON submissions (page)`)
		}
		post(" meets a database error", http.StatusServiceUnavailable)

		scraped, err := send(http.MethodGet, "http://"+address+"/metrics", "")
		must(t, err)
		wantAll(t, scraped.body,
			`postern_requests_total{code="",method="POST",route="/submit",status="202"} 1`,
			`postern_requests_total{code="too_long",method="POST",route="/submit",status="422"} 1`,
			`postern_request_duration_seconds_bucket{code="not_found",method="GET",route="/receipt/:token",status="404",le="+Inf"} 1`,
			`postern_requests_total{code="too_large",method="none",route="none",status="413"} 1`,
			`postern_submissions{site="default",state="pending"} 1`, "postern_database_up 1")
		wantReply(t, g.get("/metrics"), http.StatusNotFound)

		g.stop()
		wantAll(t, g.logs.String(), `"route":"/receipt/:token"`, "panic: a value of type", "cannot store posts")
		for line := range strings.Lines(g.logs.String()) {
			if !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
		if all := g.logs.String() + scraped.body; strings.Contains(strings.ToLower(all), marker) || strings.Contains(all, "3fff:") {
			t.Errorf("reader text or an address got out: %s", all)
		}
	})
}

func TestMetricsAreThoseOfTheManual(t *testing.T) {
	t.Parallel()
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	address := testkit.FreeAddress(t)
	g := startGateway(t, dbtest.SQLite(t), nil, "--metrics-listen", address, "--ntfy-url", hook.URL)
	g.get("/healthz")
	scraped, err := send(http.MethodGet, "http://"+address+"/metrics", "")
	must(t, err)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scraped.body))
	must(t, err)
	manual, err := os.ReadFile("../../docs/operating.md")
	must(t, err)

	var got []string
	for name, family := range families {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
		line := name + " " + family.GetType().String()
		for _, label := range family.Metric[0].Label {
			line += " " + label.GetName()
		}
		got = append(got, line)
	}
	slices.Sort(got)
	if want := []string{
		"go_goroutines GAUGE",
		"postern_alert_stuck_seconds GAUGE channel",
		"postern_build_info GAUGE version",
		"postern_challenge_above GAUGE",
		"postern_connections GAUGE",
		"postern_connections_dropped_total COUNTER",
		"postern_database_up GAUGE",
		"postern_max_pending GAUGE",
		"postern_memory_bytes GAUGE",
		"postern_queue_weight GAUGE site",
		"postern_request_duration_seconds HISTOGRAM code method route status",
		"postern_requests_total COUNTER code method route status",
		"postern_submissions GAUGE site state",
		"process_start_time_seconds GAUGE",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if bounds := regexp.MustCompile(`le="[^"]*"`).FindAllString(scraped.body, -1); strings.Join(bounds, " ") !=
		`le="0.001" le="0.005" le="0.025" le="0.1" le="0.5" le="2.5" le="10" le="+Inf"` {
		t.Errorf("buckets: %s", bounds)
	}
}

func TestPanicsInTheBackgroundKeepTheirValuesToThemselves(t *testing.T) {
	t.Parallel()
	var logs transcript
	var cli commands
	std := &stdio{out: &logs, err: &logs}
	parse(&cli, []string{"serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()}, std)
	listener, err := listen(&cli.Settings)
	must(t, err)
	in, err := open(t.Context(), &cli.Settings, std, toServe)
	must(t, err)
	defer in.close()
	s, err := newServer(t.Context(), in)
	must(t, err)

	// A job is tried again, and a worker that cannot go on ends the server.
	runs, again := 0, make(chan struct{})
	s.every(time.Millisecond, "doomed", func(context.Context) error {
		if runs++; runs == 2 {
			close(again)
		}
		panic(marker)
	})
	s.background(func(context.Context) { <-again; panic(errors.New(marker)) })
	all := fmt.Sprint(s.serve(t.Context(), listener), &logs)
	if wantAll(t, all, "type *errors.errorString", `job=doomed error="panic: a value of type string`); strings.Contains(all, marker) {
		t.Error(all)
	}
}

// Package metrics counts what a server does, and writes it in Prometheus's text
// format. Every label comes from the program or the settings, so no request can
// add a series of its choosing.
//
// It does without Prometheus's client, which adds 3.5 MB to the binary even when metrics are off.
package metrics

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"postern/internal/web"
)

// bounds are the upper ends of the duration buckets, in seconds.
var bounds = [...]float64{.001, .005, .025, .1, .5, 2.5, 10}

// Metrics is one server's counts. The zero value is ready.
type Metrics struct {
	requests sync.Map // of kind to *durations
}

type kind struct {
	method, route, code string
	status              int
}

type durations struct {
	buckets [len(bounds) + 1]atomic.Int64
	micros  atomic.Int64
}

// Observe counts a request.
func (m *Metrics) Observe(e web.Exchange) {
	k := kind{e.Method, e.Route, e.Code, e.Status}
	found, ok := m.requests.Load(k)
	if !ok {
		found, _ = m.requests.LoadOrStore(k, &durations{})
	}
	bucket, _ := slices.BinarySearch(bounds[:], e.Took.Seconds())
	found.(*durations).buckets[bucket].Add(1)
	found.(*durations).micros.Add(e.Took.Microseconds())
}

// Scrape is one answer to Prometheus.
type Scrape struct{ families []*Family }

// Family is the samples of one name.
type Family struct {
	name string
	text []byte
}

// Family begins a metric of a type: counter, gauge or histogram.
func (s *Scrape) Family(name, of, help string) *Family {
	f := &Family{name, fmt.Appendf(nil, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, of)}
	s.families = append(s.families, f)
	return f
}

// Add reports a value. Labels are names and printable values in turn.
func (f *Family) Add(value float64, labels ...string) { f.add("", value, labels...) }

func (f *Family) add(suffix string, value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+"="+strconv.Quote(pair[1]))
	}
	f.text = append(f.text, f.name+suffix...)
	if len(pairs) > 0 {
		f.text = fmt.Appendf(f.text, "{%s}", strings.Join(pairs, ","))
	}
	f.text = fmt.Appendf(f.text, " %s\n", strconv.FormatFloat(value, 'f', -1, 64))
}

func (m *Metrics) readRequests(s *Scrape) {
	var kinds []kind
	for k := range m.requests.Range {
		kinds = append(kinds, k.(kind))
	}
	slices.SortFunc(kinds, func(a, b kind) int {
		return cmp.Or(cmp.Compare(a.route, b.route), cmp.Compare(a.method, b.method), cmp.Compare(a.status, b.status), cmp.Compare(a.code, b.code))
	})
	total := s.Family("postern_requests_total", "counter", "Requests answered. The code names the refusal, if there was one.")
	f := s.Family("postern_request_duration_seconds", "histogram", "Time from a whole request to its answer.")
	for _, k := range kinds {
		found, _ := m.requests.Load(k)
		d, count := found.(*durations), 0.0
		labels := []string{"method", k.method, "route", k.route, "status", strconv.Itoa(k.status), "code", k.code}
		for i := range d.buckets {
			bound := "+Inf"
			if i < len(bounds) {
				bound = fmt.Sprint(bounds[i])
			}
			count += float64(d.buckets[i].Load())
			f.add("_bucket", count, append(labels, "le", bound)...)
		}
		f.add("_sum", float64(d.micros.Load())/1e6, labels...)
		f.add("_count", count, labels...)
		total.Add(count, labels...)
	}
}

func readRuntime(s *Scrape) {
	samples := []metrics.Sample{
		{Name: "/sched/goroutines:goroutines"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	s.Family("go_goroutines", "gauge", "Goroutines that exist.").Add(float64(samples[0].Value.Uint64()))
	s.Family("postern_memory_bytes", "gauge", "Memory that the Go runtime holds.").Add(float64(samples[1].Value.Uint64() - samples[2].Value.Uint64()))
}

// Serve answers GET /metrics until ctx ends. At each scrape, read adds present values.
func (m *Metrics) Serve(ctx context.Context, listener net.Listener, read func(*Scrape)) error {
	started := time.Now()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		var s Scrape
		read(&s)
		s.Family("process_start_time_seconds", "gauge", "When the server started, since 1970.").Add(float64(started.Unix()))
		readRuntime(&s)
		m.readRequests(&s)
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		for _, f := range s.families {
			_, _ = w.Write(f.text)
		}
	})
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

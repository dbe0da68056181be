package metrics

import (
	"strings"
	"testing"
	"time"

	"postern/internal/web"
)

func TestBucketsAreCumulativeAndIncludeTheirBound(t *testing.T) {
	var m Metrics
	for _, took := range []time.Duration{time.Millisecond, 2 * time.Millisecond, time.Minute} {
		m.Observe(web.Exchange{Method: "GET", Route: "/", Status: 200, Took: took})
	}
	var s Scrape
	m.readRequests(&s)
	got := strings.ReplaceAll(string(s.families[1].text), `method="GET",route="/",status="200",code=""`, "")
	for _, want := range []string{`"0.001"} 1`, `"0.005"} 2`, `"10"} 2`, `"+Inf"} 3`, "_sum{} 60.003", "_count{} 3"} {
		if !strings.Contains(got, want+"\n") {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func BenchmarkObserve(b *testing.B) {
	var m Metrics
	for b.Loop() {
		m.Observe(web.Exchange{Method: "POST", Route: "/submit", Status: 202, Took: time.Millisecond})
	}
}

package main

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func loadOn(t *testing.T, handler http.HandlerFunc) load {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return load{
		address: server.Listener.Addr().String(), connections: 1, count: 20, status: http.StatusOK,
		request: func(r *fasthttp.Request, _ int) { r.SetRequestURI("/") },
	}
}

func TestSteadyLoadChargesAStallToEveryRequestItHoldsUp(t *testing.T) {
	stall := sync.OnceFunc(func() { time.Sleep(200 * time.Millisecond) })
	l := loadOn(t, func(http.ResponseWriter, *http.Request) { stall() })
	l.perSecond = 1000
	r, err := l.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if len(r.latencies) != 20 || r.percentile(0) < 180*time.Millisecond {
		t.Errorf("20 requests were due in the stall's first 20 ms, and took %v", r.latencies)
	}
}

func TestLoadFailsOnAWrongStatus(t *testing.T) {
	if r, err := loadOn(t, http.NotFound).run(t.Context()); err == nil {
		t.Errorf("%d answers of 404 were counted", len(r.latencies))
	}
}

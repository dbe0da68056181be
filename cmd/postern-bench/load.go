package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// load is requests sent over kept-alive connections, each after the last answer.
type load struct {
	address     string
	connections int
	duration    time.Duration // ends the load, or else
	count       int           // this many requests do
	// perSecond, if set, gives each request a moment at which it is due. Its time counts
	// from then, so that a stall is charged to every request that it holds up.
	perSecond float64
	request   func(r *fasthttp.Request, n int)
	status    int
	// tolerated is a second status that may occur, and is not counted.
	tolerated int
	// judge, if set, replaces the check of the status. An answer is counted unless it returns an error.
	judge func(n int, answer *fasthttp.Response, took time.Duration) error
	// followUp, if set, may turn a request that was answered into its connection's next, and then returns true.
	followUp func(r *fasthttp.Request, answer *fasthttp.Response) bool
	// followsRedirect makes the page that a 303 leads to the answer, and counts its time too.
	followsRedirect bool
}

// steadily is a load of n requests, spread evenly over the period.
func steadily(address string, n int, period time.Duration) load {
	perSecond := float64(n) / period.Seconds()
	return load{
		address: address, count: n, perSecond: perSecond,
		connections: int(math.Ceil(perSecond)), // so that none is idle for long enough to be closed
	}
}

// result holds the time that each counted answer took, sorted.
type result struct {
	latencies []time.Duration
	elapsed   time.Duration
}

func (r result) rate() float64 { return float64(len(r.latencies)) / r.elapsed.Seconds() }

func (r result) percentile(p int) time.Duration { return r.latencies[(len(r.latencies)-1)*p/100] }

func (l load) run(ctx context.Context) (result, error) {
	var sent atomic.Int64
	start := time.Now()
	next := func() (n int, due time.Time, more bool) {
		n, due = int(sent.Add(1))-1, time.Now()
		if l.perSecond > 0 && (n < l.count || l.duration > 0) {
			due = start.Add(time.Duration(float64(n) / l.perSecond * float64(time.Second)))
			select {
			case <-time.After(time.Until(due)):
			case <-ctx.Done():
			}
		}
		return n, due, ctx.Err() == nil && (n < l.count || time.Since(start) < l.duration)
	}
	var senders errgroup.Group
	latencies := make([][]time.Duration, l.connections)
	for i := range latencies {
		senders.Go(func() (err error) {
			latencies[i], err = l.send(next)
			return err
		})
	}
	err := senders.Wait()
	r := result{latencies: slices.Concat(latencies...), elapsed: time.Since(start)}
	slices.Sort(r.latencies)
	if err == nil && len(r.latencies) == 0 {
		err = fmt.Errorf("no answer had status %d", l.status)
	}
	return r, err
}

func (l load) send(next func() (int, time.Time, bool)) ([]time.Duration, error) {
	conn, err := net.Dial("tcp", l.address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var (
		in, out   = bufio.NewReaderSize(conn, 64<<10), bufio.NewWriter(conn)
		request   fasthttp.Request
		response  fasthttp.Response
		latencies []time.Duration
		following bool
	)
	exchange := func() error {
		if err := request.Write(out); err != nil {
			return err
		}
		if err := out.Flush(); err != nil {
			return err
		}
		return response.Read(in)
	}
	for n, due, more := next(); more; n, due, more = next() {
		if !following {
			request.Reset()
			request.Header.SetHost(l.address)
			l.request(&request, n)
		}
		_ = conn.SetDeadline(due.Add(time.Minute))
		err := exchange()
		if err == nil && l.followsRedirect && response.StatusCode() == fasthttp.StatusSeeOther {
			redirect(&request, &response)
			err = exchange()
		}
		if err != nil {
			return nil, err
		}
		switch took := time.Since(due); {
		case l.judge != nil:
			if err := l.judge(n, &response, took); err != nil {
				return nil, err
			}
			latencies = append(latencies, took)
		case response.StatusCode() == l.status:
			latencies = append(latencies, took)
		case response.StatusCode() != l.tolerated:
			return nil, fmt.Errorf("%s answered %d instead of %d: %.200q", request.RequestURI(), response.StatusCode(), l.status, response.Body())
		}
		following = l.followUp != nil && l.followUp(&request, &response)
	}
	return latencies, nil
}

// redirect turns a post into the request for the page that its answer names.
func redirect(r *fasthttp.Request, answer *fasthttp.Response) {
	r.ResetBody()
	r.Header.SetMethod(fasthttp.MethodGet)
	r.Header.Del(fasthttp.HeaderContentType)
	r.Header.Del(fasthttp.HeaderContentLength)
	r.SetRequestURIBytes(answer.Header.Peek(fasthttp.HeaderLocation))
}

// during sends the load for as long as the work takes.
func (l load) during(ctx context.Context, work func() error) (result, error) {
	working, stop := context.WithCancel(ctx)
	var background errgroup.Group
	background.Go(func() error {
		defer stop()
		return work()
	})
	l.duration = math.MaxInt64
	r, err := l.run(working)
	return r, errors.Join(background.Wait(), err)
}

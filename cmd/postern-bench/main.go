// Postern-bench measures Postern, and peers that are already running, on the same
// work. It starts its own Postern processes in a scratch folder, and fails if an
// answer has the wrong status or a post was not stored. It imports nothing of
// the gateway, so that it can compare two versions.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Postern     string        `placeholder:"FILE" help:"Binary to measure. Default: build ./cmd/postern."`
	DatabaseURL string        `placeholder:"URL" help:"Also measure posts and lag on this PostgreSQL database, which keeps them: use a scratch one. Abuse and flood make and drop databases beside it."`
	DatabasePID int           `name:"database-pid" placeholder:"PID" help:"Its main process, for CPU."`
	Remark42    string        `name:"remark42" placeholder:"URL" help:"A running Remark42."`
	Remark42PID int           `name:"remark42-pid" placeholder:"PID" help:"Its process, for CPU and memory."`
	Artalk      string        `placeholder:"URL" help:"A running Artalk."`
	ArtalkPID   int           `name:"artalk-pid" placeholder:"PID" help:"Its process, for CPU and memory."`
	Only        []string      `enum:"${measures}" default:"${measures}" help:"Measures to take, of ${measures}."`
	Connections int           `default:"32" help:"Connections that send at once."`
	Sustain     time.Duration `default:"60s" help:"How long each server is sent posts, in one run."`
	Duration    time.Duration `default:"5s" help:"Length of one run of the other measures."`
	Runs        int           `default:"3" help:"Runs of each of those; the median is reported."`
	Stored      int           `default:"1000000" help:"Submissions in the large store; 0 leaves it out, with the measures that need it."`
	Erased      int           `default:"10000" help:"Posts to erase, and as many to sweep; at most a tenth of --stored."`
	Threads     int           `default:"10000" help:"Threads that the spread reads cover."`
	Abuses      []string      `enum:"${abuses}" default:"${abuses}" help:"Rows of the measure abuse, of ${abuses}."`
	AbuseFor    time.Duration `default:"30s" help:"How long each of those rows runs."`
	Honest      int           `default:"500" help:"Honest posts in each of those rows, spread over its length."`
	Chromium    string        `default:"chromium" placeholder:"FILE" help:"Browser for the measure flood. Default: chromium, on PATH."`
	Browsers    int           `default:"100" help:"Honest posts from Chromium in that measure."`
	Dir         string        `placeholder:"DIR" help:"Keep the large store here. Each run works on a copy. Default: a temporary folder."`
	Empty       string        `hidden:"" help:"Serve an empty Fiber handler on this address."`
}

func main() {
	var o options
	kong.Parse(&o, kong.Description("Measure Postern beside its peers."), kong.Vars{"measures": measureNames(), "abuses": abuseNames()})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "postern-bench:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context) error {
	if o.Empty != "" {
		return serveEmpty(ctx, o.Empty)
	}
	if min(o.Runs, o.Connections, o.Threads, o.Erased, o.Honest, o.Browsers) < 1 || min(o.Duration, o.Sustain, o.AbuseFor) <= 0 {
		return errors.New("--runs, --connections, --threads, --erased, --honest, --browsers, --duration, --sustain and --abuse-for must be above zero")
	}
	if o.Stored != 0 && o.Stored < 10_000 {
		return errors.New("--stored must be 0, or 10000 or more")
	}
	b, err := newBench(ctx, o)
	defer b.close()
	if err != nil {
		return err
	}
	return b.measure(ctx)
}

// Postern-bench measures Postern, and peers that are already running, on the same
// work in alternating runs. It starts its own Postern processes in a scratch
// folder, and fails if an answer has the wrong status or a post was not stored.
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
	DatabaseURL string        `placeholder:"URL" help:"Also measure posts on this PostgreSQL database, which keeps them: use a scratch one."`
	Remark42    string        `name:"remark42" placeholder:"URL" help:"A running Remark42."`
	Remark42PID int           `name:"remark42-pid" placeholder:"PID" help:"Its process, for CPU and memory."`
	Artalk      string        `placeholder:"URL" help:"A running Artalk."`
	ArtalkPID   int           `name:"artalk-pid" placeholder:"PID" help:"Its process, for CPU and memory."`
	Only        []string      `enum:"${measures},jobs" default:"${measures}" help:"Measures to take; jobs times the commands, the console and MCP."`
	Connections int           `default:"32" help:"Connections that send at once."`
	Duration    time.Duration `default:"5s" help:"Length of one run."`
	Runs        int           `default:"3" help:"Runs of each measure; the median is reported."`
	Stored      int           `default:"1000000" help:"Submissions in the large store; 0 leaves it out."`
	Threads     int           `default:"10000" help:"Threads that the spread reads cover."`
	Dir         string        `placeholder:"DIR" help:"Keep the large store here, and use it again. Default: a temporary folder."`
	Empty       string        `hidden:"" help:"Serve an empty Fiber handler on this address."`
}

func main() {
	var o options
	kong.Parse(&o, kong.Description("Measure Postern beside its peers."), kong.Vars{"measures": measureNames()})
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
	if o.Runs < 1 || o.Connections < 1 || o.Threads < 1 || o.Duration <= 0 {
		return errors.New("--runs, --connections, --threads and --duration must be above zero")
	}
	b, err := newBench(ctx, o)
	defer b.close()
	if err != nil {
		return err
	}
	return b.measure(ctx, os.Stdout)
}

package config

import (
	"io"
	"log/slog"
	"net"
	"strings"
	"time"
)

// Operations covers logs, metrics and stopping.
type Operations struct {
	LogFormat     string        `default:"text" help:"Form of the log on standard error: text or json."`
	LogLevel      string        `default:"info" help:"Least level that is logged: debug, info, warn or error."`
	AccessLog     bool          `help:"Log each request's route pattern, status and duration."`
	MetricsListen string        `placeholder:"ADDRESS" help:"Serve Prometheus metrics at /metrics on this address, as in 127.0.0.1:9464."`
	Drain         time.Duration `default:"0s" help:"How long to go on serving after SIGTERM with /readyz failing, for a load balancer to notice."`

	level slog.Level
}

func (o *Operations) check(f *faults) {
	if o.LogFormat = strings.ToLower(o.LogFormat); o.LogFormat != "text" && o.LogFormat != "json" {
		f.add("--log-format", "%q must be text or json", o.LogFormat)
	}
	if o.level.UnmarshalText([]byte(o.LogLevel)) != nil {
		f.add("--log-level", "%q must be debug, info, warn or error", o.LogLevel)
	}
	if o.AccessLog && o.level > slog.LevelInfo {
		f.add("--access-log", "writes at level info, which --log-level %s hides; leave one of them out", o.LogLevel)
	}
	if _, _, err := net.SplitHostPort(o.MetricsListen); err != nil && o.MetricsListen != "" {
		f.add("--metrics-listen", "%q must be a host and a port, as in 127.0.0.1:9464", o.MetricsListen)
	}
	if o.Drain < 0 {
		f.add("--drain", "must not be negative; try 5s")
	}
}

// Logger returns the log that the settings describe.
func (o *Operations) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: o.level}
	if o.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

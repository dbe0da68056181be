package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

// pid reads a process's use of the machine from Linux's /proc. Elsewhere, and for
// the zero pid, every reading is zero.
type pid int

func (p pid) path(file string) string { return fmt.Sprintf("/proc/%d/%s", p, file) }

func (p pid) cpu() time.Duration {
	stat, _ := os.ReadFile(p.path("stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond
}

// mebibytes returns a field of the status file, such as "VmRSS" or its peak, "VmHWM".
func (p pid) mebibytes(field string) float64 {
	status, _ := os.ReadFile(p.path("status"))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024
}

func (p pid) resetPeak() { _ = os.WriteFile(p.path("clear_refs"), []byte("5"), 0) }

// settle waits until the process has finished its background work, and returns
// how long that took.
func (p pid) settle(ctx context.Context) time.Duration {
	const quiet = 500 * time.Millisecond
	for start := time.Now(); ; {
		busy, before := time.Since(start), p.cpu()
		time.Sleep(quiet)
		if p.cpu()-before <= quiet/10 || ctx.Err() != nil {
			return busy
		}
	}
}

// child is a server that the benchmark started.
type child struct {
	cmd     *exec.Cmd
	address string
	ready   time.Duration // from the start to its first answer
}

// startChild runs a program with a free loopback address as its last argument.
func startChild(program string, args ...string) (*child, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &child{address: listener.Addr().String()}
	_ = listener.Close()
	c.cmd = exec.Command(program, append(args, c.address)...)
	c.cmd.Stderr = os.Stderr
	start := time.Now()
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	for ; time.Since(start) < 30*time.Second; time.Sleep(time.Millisecond) {
		if status, _, _ := fasthttp.Get(nil, "http://"+c.address+"/readyz"); status == fasthttp.StatusOK {
			c.ready = time.Since(start)
			return c, nil
		}
	}
	c.stop()
	return nil, fmt.Errorf("%s did not become ready", program)
}

func (c *child) stop() {
	if c.cmd.Process.Signal(syscall.SIGTERM) != nil {
		_ = c.cmd.Process.Kill()
	}
	_ = c.cmd.Wait()
}

// serveEmpty is the ceiling that Postern's cheapest routes are held against.
func serveEmpty(ctx context.Context, address string) error {
	app := fiber.New(fiber.Config{DisableStartupMessage: true})
	app.Get("/*", func(*fiber.Ctx) error { return nil })
	context.AfterFunc(ctx, func() { _ = app.Shutdown() })
	return app.Listen(address)
}

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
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

// cpu includes the process's children, ended or not, as PostgreSQL works in those.
func (p pid) cpu() time.Duration {
	if p == 0 {
		return 0
	}
	const parent, firstTime, lastTime = 1, 11, 14 // fields of stat, after the program's name
	var total time.Duration
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= lastTime || file != p.path("stat") && fields[parent] != strconv.Itoa(int(p)) {
			continue
		}
		for _, field := range fields[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return total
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

// child is a server that the benchmark started.
type child struct {
	cmd     *exec.Cmd
	address string
	ready   time.Duration // from the start to its first answer
}

// startChild runs a program, and gives it a free loopback address with the flag.
func startChild(cmd *exec.Cmd, flag string) (*child, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, address: listener.Addr().String()}
	_ = listener.Close()
	c.cmd.Args = append(c.cmd.Args, flag, c.address)
	c.cmd.Stderr = os.Stderr
	start := time.Now()
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	for ; time.Since(start) < 2*time.Minute; time.Sleep(time.Millisecond) {
		if status, _, _ := fasthttp.Get(nil, "http://"+c.address+"/readyz"); status == fasthttp.StatusOK {
			c.ready = time.Since(start)
			return c, nil
		}
	}
	c.stop()
	return nil, fmt.Errorf("%s did not become ready", cmd.Path)
}

// stop may be called again.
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

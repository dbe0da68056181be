//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"postern/internal/db"
	"postern/internal/testkit"
)

// scale picks between a fault test's usual size and its size with POSTERN_FAULTS=long.
func scale(short, long int) int {
	if os.Getenv("POSTERN_FAULTS") == "long" {
		return long
	}
	return short
}

// daemon is a program that runs beside a test, and at most as long.
type daemon struct {
	*exec.Cmd
	ended chan struct{}
}

func startDaemon(t *testing.T, output *transcript, cmd *exec.Cmd) *daemon {
	t.Helper()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	d := &daemon{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		close(d.ended)
	}()
	t.Cleanup(d.kill)
	return d
}

func (d *daemon) running() bool {
	select {
	case <-d.ended:
		return false
	default:
		return true
	}
}

// kill is kill -9, of its children too.
func (d *daemon) kill() {
	if d.running() {
		_ = syscall.Kill(-d.Process.Pid, syscall.SIGKILL)
	}
	<-d.ended
}

// await waits until the daemon is ready, and shows its output if it ends instead.
func (d *daemon) await(t *testing.T, ready func() bool) {
	t.Helper()
	eventually(t, d.Path+" is ready", func() bool {
		if !d.running() {
			t.Fatalf("%s ended: %s", d.Path, d.Stdout)
		}
		return ready()
	})
}

// process is a gateway in a process of its own, which keeps its port over restarts.
// Its server is not served: it is the test's view of the same store.
type process struct {
	*gateway
	*daemon
	program string
}

func newProcess(t *testing.T, store db.Options, flags ...string) *process {
	t.Helper()
	address := testkit.FreeAddress(t)
	flags = append(append(storeFlags(store), "--trusted-proxy", "127.0.0.1", "--listen", address), flags...)
	return &process{gateway: &gateway{t: t, url: "http://" + address, flags: flags, logs: &transcript{}}, program: "postern"}
}

func startProcess(t *testing.T, store db.Options, flags ...string) *process {
	t.Helper()
	p := newProcess(t, store, flags...)
	p.launch()
	p.ready()
	return p
}

func (p *process) launch() {
	p.t.Helper()
	p.daemon = startDaemon(p.t, p.logs, exec.Command(p.program, append([]string{"serve"}, p.flags...)...))
}

func (p *process) ready() {
	p.t.Helper()
	p.await(p.t, func() bool {
		r, _ := send(http.MethodGet, p.url+"/readyz", "")
		return r.status == http.StatusOK
	})
	if p.server != nil {
		return
	}
	var cli commands
	std := &stdio{out: p.logs, err: p.logs}
	if command, _ := parse(&cli, append([]string{"serve"}, p.flags...), std); command == nil {
		p.t.Fatal(p.logs)
	}
	cli.Settings.MetricsListen = ""
	in, err := open(context.Background(), &cli.Settings, std, toServe)
	must(p.t, err)
	p.t.Cleanup(func() { _ = in.close() })
	p.server, err = newServer(p.t.Context(), in)
	must(p.t, err)
}

// terminate sends SIGTERM, and fails the test unless the process ends well.
func (p *process) terminate() {
	p.t.Helper()
	must(p.t, p.Process.Signal(syscall.SIGTERM))
	p.endsWell()
}

func (p *process) endsWell() {
	p.t.Helper()
	eventually(p.t, "the server ends", func() bool { return !p.running() })
	if !p.ProcessState.Success() {
		p.t.Fatalf("the server ended with %v: %s", p.ProcessState, p.logs)
	}
}

// limit sets one of the running process's soft limits, such as "fsize".
func (p *process) limit(resource, to string) {
	p.t.Helper()
	output, err := exec.Command(testkit.Program(p.t, "prlimit"), "--pid", fmt.Sprint(p.Process.Pid), "--"+resource+"="+to+":").CombinedOutput()
	if err != nil {
		p.t.Fatalf("prlimit: %v: %s", err, output)
	}
}

// peakMiB is the most memory that the process has had resident.
func (p *process) peakMiB() int {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	must(p.t, err)
	kib, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
	must(p.t, err)
	return kib >> 10
}

package web

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
)

// patient is a client on one connection.
type patient struct {
	t *testing.T
	net.Conn
}

// startServer answers /echo with its query, and /slow once release is closed.
func startServer(t *testing.T, entered, release chan struct{}) (*Server, func() patient) {
	app := NewApp(NewBase(&url.URL{Scheme: "http", Host: "localhost"}), slog.New(slog.DiscardHandler))
	app.Get("/echo", func(c *fiber.Ctx) error { return c.SendString(strings.Repeat(c.Query("q"), 9000)) })
	app.Get("/slow", func(c *fiber.Ctx) error {
		close(entered)
		<-release
		return c.SendString("done")
	})
	on, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := NewServer(app, on)
	go func() { _ = s.Serve() }()
	t.Cleanup(func() { _ = s.Stop(time.Second) })
	return s, func() patient {
		conn, err := net.Dial("tcp", on.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return patient{t, conn}
	}
}

func (p patient) ask(path string) patient {
	fmt.Fprintf(p, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path)
	return p
}

// hears reads one answer, and reports whether it ends the connection.
func (p patient) hears(want string) bool {
	p.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(p), nil)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != want {
		p.t.Fatalf("got %s: %.40q", response.Status, body)
	}
	return response.Close
}

func TestCrowdDisplacesTheLongestIdleAndNoRequestUnderWay(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	s, dial := startServer(t, entered, release)
	served := dial().ask("/slow")
	<-entered
	oldest := dial()
	oldest.ask("/echo").hears("")
	for range maxConnections {
		dial().ask("/echo").hears("")
	}
	if open, dropped := s.Connections(); open > maxConnections || dropped == 0 {
		t.Errorf("%d are open and %d were dropped", open, dropped)
	}
	if _, err := oldest.Read(make([]byte, 1)); err == nil {
		t.Error("the oldest idle connection is open")
	}
	close(release)
	served.hears("done")
	for _, letter := range []string{"a", "b"} {
		served.ask("/echo?q=" + letter).hears(strings.Repeat(letter, 9000))
	}
}

func TestStopAnswersAKeptConnectionOnceMore(t *testing.T) {
	s, dial := startServer(t, nil, nil)
	kept := dial()
	if kept.ask("/echo").hears("") {
		t.Fatal("the connection was not kept")
	}
	stopped := make(chan error)
	go func() { stopped <- s.Stop(time.Minute) }()
	for !s.stopping.Load() {
		time.Sleep(time.Millisecond)
	}
	if !kept.ask("/echo").hears("") {
		t.Error("the last answer does not say so")
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestSlowClientIsCutOff(t *testing.T) {
	t.Parallel()
	_, dial := startServer(t, nil, nil)
	slow := dial()
	if err := slow.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(slow, "POST /echo HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n{")
	if answer, err := io.ReadAll(slow); err != nil || !strings.Contains(string(answer), `"code":"too_slow"`) {
		t.Errorf("%q, %v", answer, err)
	}
}

package notify

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	netmail "net/mail"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/wneessen/go-mail"

	"postern/internal/site"
)

const (
	instruction = 1 << iota
	hiddenText
)

func signalNames(signals uint32) []string {
	names := []string{}
	for bit, name := range []string{"instruction", "hidden_text"} {
		if signals&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

const sampleText = `3 suspected attempts on shop since 15 Jan, 08:00 UTC. Signals: instruction, hidden_text.
1 new post to review since 15 Jan, 08:00 UTC.

Open the console: https://example.com/comments/console/
`

func sample() Message {
	at := time.Date(2020, 1, 15, 8, 0, 0, 0, time.UTC) // as after a long outage
	return Message{ID: 255, At: at, Base: testBase, signalNames: signalNames, Lines: []Line{
		{Kind: Attempt, Site: &site.Site{Name: "shop"}, Count: 3, Signals: instruction | hiddenText, Since: at},
		{Kind: Pending, Site: &site.Site{Name: "default"}, Count: 1, Since: at},
	}}
}

// receive sends the sample to a new receiver, and returns what that got.
func receive(t *testing.T, open func(address string) (Channel, error)) (header http.Header, body []byte) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body)
		w.WriteHeader(http.StatusNoContent)
	}))
	channel, err := open(receiver.URL)
	if err != nil {
		t.Fatal(err)
	}
	must(t, send(t.Context(), channel, sample()))
	receiver.Close()
	return header, body
}

func TestWebhookVerifiesWithTheStandardLibrary(t *testing.T) {
	t.Parallel()
	const secret = "whsec_cG9zdGVybiB0ZXN0IHNlY3JldCwgbm90IHJlYWw="
	header, body := receive(t, func(address string) (Channel, error) { return Webhook(address, secret) })
	verifier, _ := webhooks.NewWebhook(secret)
	must(t, verifier.Verify(body, header))
	const want = `{"type":"postern.attempt","timestamp":"2020-01-15T08:00:00Z","data":{"summary":"Postern: 3 suspected attempts on shop, and more",` +
		`"console_url":"https://example.com/comments/console/","events":[` +
		`{"kind":"attempt","site":"shop","count":3,"signals":["instruction","hidden_text"],"since":"2020-01-15T08:00:00Z"},` +
		`{"kind":"pending","site":"default","count":1,"signals":[],"since":"2020-01-15T08:00:00Z"}]}}`
	if string(body) != want || header.Get("Webhook-Id") != "msg_00000000000000ff" {
		t.Errorf("got %s with %v", body, header)
	}
}

func TestPlainForms(t *testing.T) {
	t.Parallel()
	var slack struct{ Text string }
	header, body := receive(t, Slack)
	if must(t, json.Unmarshal(body, &slack)); slack.Text != "Postern: "+sampleText || header.Get("Content-Type") != "application/json" {
		t.Errorf("Slack got %s", body)
	}
	header, body = receive(t, func(address string) (Channel, error) { return Ntfy(strings.Replace(address, "//", "//:token@", 1)) })
	if string(body) != sampleText || header.Get("X-Priority") != "high" || header.Get("Authorization") != "Basic OnRva2Vu" {
		t.Errorf("ntfy got %q with %v", body, header)
	}
}

func TestHookFailuresKeepTheURLSecret(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusFound)
		}
	}))
	channel, _ := Slack(receiver.URL + "/secret-path")
	for _, want := range []string{"302", "refused"} {
		if err := send(t.Context(), channel, sample()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
		receiver.Close()
	}
}

// mailSession takes mail from ada, for anyone but gone@ and full@.
type mailSession struct {
	signedIn bool
	got      chan<- []byte
}

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailSession) Reset()                   {}
func (*mailSession) Logout() error            { return nil }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == "ada@example.com" && password == "p#ss/word"; !s.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (*mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if code, refused := map[string]int{"gone@example.com": 550, "full@example.com": 452}[to]; refused {
		return &smtp.SMTPError{Code: code, Message: "not now"}
	}
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	s.got <- text
	return err
}

// startMail serves SMTP on loopback with "plain", "starttls" or "tls", and returns a
// mailer that trusts it and insists on the same.
func startMail(t *testing.T, security string, to ...string) (*mailer, chan []byte) {
	got := make(chan []byte, 8)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{got: got}, nil }))
	server.AllowInsecureAuth, server.ErrorLog = security == "plain", log.New(io.Discard, "", 0)
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	listener, scheme := listen(t), "smtp"
	switch security {
	case "starttls":
		server.TLSConfig = &tls.Config{Certificates: certified.TLS.Certificates}
	case "tls":
		listener, scheme = tls.NewListener(listener, &tls.Config{Certificates: certified.TLS.Certificates}), "smtps"
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	m := newMailer(t, scheme+"://ada@example.com@"+listener.Addr().String(), to...)
	m.tls.RootCAs = certified.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	if security == "starttls" {
		m.startTLS = mail.TLSMandatory // as for any host but loopback
	}
	return m, got
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func newMailer(t *testing.T, address string, to ...string) *mailer {
	options := MailOptions{URL: address, Password: "p#ss/word", From: &netmail.Address{Name: "Postern", Address: "postern@example.com"}}
	for _, name := range to {
		options.To = append(options.To, &netmail.Address{Address: name + "@example.com"})
	}
	channel, err := Mail(options)
	if err != nil {
		t.Fatal(err)
	}
	return channel.(*mailer)
}

func TestMailArrives(t *testing.T) {
	t.Parallel()
	for _, security := range []string{"plain", "starttls", "tls"} {
		m, got := startMail(t, security, "ada")
		if err := send(t.Context(), m, sample()); err != nil {
			t.Fatalf("%s: %v", security, err)
		}
		letter, err := netmail.ReadMessage(strings.NewReader(string(<-got)))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(quotedprintable.NewReader(letter.Body))
		if strings.ReplaceAll(string(body), "\r", "") != sampleText || letter.Header.Get("Subject") != sample().subject() ||
			letter.Header.Get("Message-Id") != "<msg_00000000000000ff@example.com>" {
			t.Errorf("%s: got %v\n%s", security, letter.Header, body)
		}
	}
}

func TestMailFails(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		security string
		spoil    func(*mailer)
		want     string
	}{
		{"plain", func(m *mailer) { m.Password = "wrong-secret" }, "535"},
		{"plain", func(m *mailer) { m.startTLS = mail.TLSMandatory }, "does not support STARTTLS"},
		{"starttls", func(m *mailer) { m.tls.RootCAs = nil }, "certificate"},
		{"tls", func(m *mailer) { m.tls.RootCAs = nil }, "certificate"},
	} {
		m, got := startMail(t, test.security, "ada")
		test.spoil(m)
		if err := send(t.Context(), m, sample()); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), m.Password) || len(got) > 0 {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestRefusedRecipientDoesNotSilenceTheOthers(t *testing.T) {
	t.Parallel()
	for to, want := range map[string]struct {
		delivered int
		retried   bool
	}{"gone ada": {1, false}, "full ada": {1, true}, "gone": {0, true}} {
		m, got := startMail(t, "plain", strings.Fields(to)...)
		if err := send(t.Context(), m, sample()); err == nil || errors.Is(err, errPartly) == want.retried || len(got) != want.delivered {
			t.Errorf("to %s: %d delivered, %v", to, len(got), err)
		}
	}
}

func TestSilentMailServerIsHungUpOn(t *testing.T) {
	t.Parallel()
	listener := listen(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	m := newMailer(t, "smtp://ada@"+listener.Addr().String(), "ada")
	done := make(chan error)
	go func() { done <- send(ctx, m, sample()) }()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	stop()
	if err := <-done; !errors.Is(err, net.ErrClosed) && !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestMailURLChoosesPortAndEncryption(t *testing.T) {
	t.Parallel()
	type choice struct {
		port        int
		implicitTLS bool
		startTLS    mail.TLSPolicy
	}
	for address, want := range map[string]choice{
		"smtp://u:p@mail.example.com":     {587, false, mail.TLSMandatory},
		"SMTP://mail.example.com:25/":     {25, false, mail.TLSMandatory},
		"smtp://u:p@mail.example.com:465": {465, true, mail.NoTLS},
		"smtps://u:p@mail.example.com":    {465, true, mail.NoTLS},
		"smtp://localhost":                {25, false, mail.NoTLS},
		"smtp+plain://relay:1025":         {1025, false, mail.NoTLS},
		"smtp+plain://u:hunter2@relay":    {},
		"smtp://u:hunter2#x@example.com":  {},
		"smtp://u@mail.example.com":       {},
		"smtp://mail.example.com:99999":   {},
		"mail.example.com:587":            {},
	} {
		var got choice
		channel, err := Mail(MailOptions{URL: address})
		if m, ok := channel.(*mailer); ok {
			got = choice{m.port, m.implicitTLS, m.startTLS}
		}
		if got != want || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %+v, %v", address, got, err)
		}
	}
}

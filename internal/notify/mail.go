package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"postern/internal/web"
)

// MailOptions describe an SMTP server and who is written to.
type MailOptions struct {
	// URL is smtp://user@host:587 for STARTTLS, smtps:// for TLS from the start, or
	// smtp+plain:// for neither. To a loopback host, smtp:// is plain too.
	URL      string
	Password string // replaces the URL's
	From     *netmail.Address
	To       []*netmail.Address
}

type mailer struct {
	MailOptions
	host, user  string
	port        int
	implicitTLS bool
	startTLS    mail.TLSPolicy
	tls         *tls.Config
}

// Mail sends alerts through an SMTP server.
func Mail(options MailOptions) (Channel, error) {
	malformed := errors.New("must look like smtp://user@mail.example.com:587 or smtps://user@mail.example.com; give the password as --smtp-password")
	u, err := url.Parse(strings.TrimSpace(options.URL))
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, malformed
	}
	m := &mailer{MailOptions: options, host: u.Hostname(), user: u.User.Username(), startTLS: mail.NoTLS, tls: &tls.Config{ServerName: u.Hostname()}}
	inURL, _ := u.User.Password()
	m.Password = cmp.Or(m.Password, inURL)
	local, port := web.Loopback(m.host), "25"
	switch {
	case u.Scheme == "smtps" || u.Scheme == "smtp" && u.Port() == "465":
		m.implicitTLS, port = true, "465"
	case u.Scheme == "smtp" && !local:
		m.startTLS, port = mail.TLSMandatory, "587"
	case u.Scheme != "smtp" && u.Scheme != "smtp+plain":
		return nil, malformed
	case m.user != "" && !local:
		return nil, errors.New("would send the password unencrypted; use smtp:// or smtps://, or leave out the user")
	}
	if m.port, err = strconv.Atoi(cmp.Or(u.Port(), port)); err != nil || m.port < 1 || m.port > 65535 {
		return nil, malformed
	}
	if (m.user == "") != (m.Password == "") {
		return nil, errors.New("needs both a user, as in smtp://user@mail.example.com, and --smtp-password, or neither")
	}
	return m, nil
}

func (*mailer) Name() string { return "mail" }

func (m *mailer) Send(ctx context.Context, message Message) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	options := []mail.Option{
		mail.WithPort(m.port), mail.WithTLSPolicy(m.startTLS), mail.WithTLSConfig(m.tls), mail.WithTimeout(sendTimeout), mail.WithoutRset(),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return m.dial(ctx) }),
	}
	if m.user != "" {
		options = append(options, mail.WithUsername(m.user), mail.WithPassword(m.Password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	client, err := mail.NewClient(m.host, options...)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	defer session.Quit() //nolint:errcheck // by then the server has taken the message or refused it

	// A server that refuses one recipient must not keep the alert from the others.
	var failures []error
	refused := 0
	for _, to := range m.To {
		err := client.SendWithSMTPClient(session, m.compose(message, to))
		if failed, ok := errors.AsType[*mail.SendError](err); ok && failed.ErrorCode() >= 500 {
			refused++
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	if refused > 0 && refused == len(failures) && refused < len(m.To) {
		return fmt.Errorf("%w: %w", errPartly, errors.Join(failures...))
	}
	return errors.Join(failures...)
}

// dial ties the connection to ctx: go-mail heeds a context only until it has
// connected, and leaves the connection open when a greeting or a login fails.
func (m *mailer) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(m.host, strconv.Itoa(m.port)))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if m.implicitTLS {
		return tls.Client(conn, m.tls), nil
	}
	return conn, nil
}

func (m *mailer) compose(message Message, to *netmail.Address) *mail.Msg {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	msg.FromMailAddress(m.From)
	msg.ToMailAddress(to)
	msg.Subject(message.subject())
	msg.SetDateWithValue(message.At)
	msg.SetMessageIDWithValue(message.key() + m.From.Address[strings.LastIndexByte(m.From.Address, '@'):])
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(mail.TypeTextPlain, message.text())
	return msg
}

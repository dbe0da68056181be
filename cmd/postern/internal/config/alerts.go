package config

import (
	"errors"
	"net/mail"
	"strings"
	"time"

	"postern/internal/notify"
)

// Alerts says where the operator is told.
type Alerts struct {
	SMTPURL       string        `name:"smtp-url" placeholder:"URL" help:"Mail server, as in smtp://user@mail.example.com:587."`
	SMTPPassword  string        `name:"smtp-password" placeholder:"PASSWORD" help:"Password of the user in --smtp-url."`
	AlertTo       []string      `placeholder:"ADDRESS" help:"Who gets alerts by mail."`
	AlertFrom     string        `placeholder:"ADDRESS" help:"Sender of alert mail. Default: the first --alert-to."`
	WebhookURL    string        `placeholder:"URL" help:"Receiver of signed JSON alerts (Standard Webhooks)."`
	WebhookSecret string        `placeholder:"whsec_…" help:"Key that signs them."`
	SlackURL      string        `placeholder:"URL" help:"Slack-style incoming webhook."`
	NtfyURL       string        `placeholder:"URL" help:"ntfy topic, or any receiver of plain text."`
	AlertInterval time.Duration `default:"15m" help:"Least time between alerts about one kind of event on one site."`
	AlertDigest   time.Duration `default:"1h" help:"How long ordinary posts gather into one alert; 0 for no digest."`

	// AlertChannels are derived from the above.
	AlertChannels []notify.Channel `kong:"-"`
}

// check never quotes a URL, since any of them may hold a secret.
func (a *Alerts) check(f *faults) {
	a.AlertChannels = nil
	add := func(setting, address string, open func(string) (notify.Channel, error)) {
		if address == "" {
			return
		}
		switch channel, err := open(address); {
		case errors.Is(err, notify.ErrSecret):
			f.add("--webhook-secret", "%v", err)
		case err != nil:
			f.add(setting, "%v", err)
		default:
			a.AlertChannels = append(a.AlertChannels, channel)
		}
	}
	mailing := a.checkMail(f)
	add("--smtp-url", a.SMTPURL, func(string) (notify.Channel, error) { return notify.Mail(mailing) })
	add("--webhook-url", a.WebhookURL, func(address string) (notify.Channel, error) { return notify.Webhook(address, a.WebhookSecret) })
	add("--slack-url", a.SlackURL, notify.Slack)
	add("--ntfy-url", a.NtfyURL, notify.Ntfy)

	if a.AlertInterval < 0 {
		f.add("--alert-interval", "must not be negative; try 15m")
	}
	if a.AlertDigest < 0 {
		f.add("--alert-digest", "must not be negative; try 1h, or 0 for no digest")
	}
}

func (a *Alerts) checkMail(f *faults) notify.MailOptions {
	options := notify.MailOptions{URL: a.SMTPURL, Password: a.SMTPPassword}
	switch {
	case a.SMTPURL != "" && len(a.AlertTo) == 0:
		f.add("--smtp-url", "needs someone to write to; add --alert-to you@example.com")
	case a.SMTPURL == "" && len(a.AlertTo) > 0:
		f.add("--alert-to", "needs a mail server; add --smtp-url smtp://user@mail.example.com:587")
	}
	parse := func(setting, text string) *mail.Address {
		address, err := mail.ParseAddress(strings.TrimSpace(text))
		if err != nil {
			f.add(setting, "%q must be a mail address, as in you@example.com", text)
		}
		return address
	}
	for _, text := range a.AlertTo {
		options.To = append(options.To, parse("--alert-to", text))
	}
	if a.AlertFrom != "" {
		options.From = parse("--alert-from", a.AlertFrom)
	} else if len(options.To) > 0 && options.To[0] != nil {
		options.From = &mail.Address{Name: "Postern", Address: options.To[0].Address}
	}
	return options
}

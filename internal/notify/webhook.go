package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// hook posts each message to a URL, which is itself a secret with most receivers.
type hook struct {
	name, url string
	// encode returns the body, and sets the headers.
	encode func(Message, http.Header) ([]byte, error)
}

func newHook(name, address string, encode func(Message, http.Header) ([]byte, error)) (Channel, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must start with https:// or http:// and a host")
	}
	return &hook{name, u.String(), encode}, nil
}

func (h *hook) Name() string { return h.name }

func (h *hook) Send(ctx context.Context, m Message) error {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Postern"}}
	body, err := h.encode(m, header)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header, request.Close = header, true
	// Following a redirect would turn the POST into a GET, and call that a success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// ErrSecret refuses a webhook secret.
var ErrSecret = errors.New(`must be whsec_ and base64, the same as the receiver's; make one with: echo "whsec_$(openssl rand -base64 32)"`)

// Webhook posts JSON that is signed as Standard Webhooks describes.
func Webhook(address, secret string) (Channel, error) {
	signer, err := webhooks.NewWebhook(strings.TrimSpace(secret))
	if err != nil {
		return nil, ErrSecret
	}
	return newHook("webhook", address, func(m Message, header http.Header) ([]byte, error) {
		body, err := json.Marshal(newPayload(m))
		if err != nil {
			return nil, err
		}
		now := time.Now() // of this try, since receivers refuse an old signature
		signature, err := signer.Sign(m.key(), now, body)
		header.Set(webhooks.HeaderWebhookID, m.key())
		header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		header.Set(webhooks.HeaderWebhookSignature, signature)
		return body, err
	})
}

type payload struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      struct {
		Summary    string        `json:"summary"`
		ConsoleURL string        `json:"console_url"`
		Events     []payloadLine `json:"events"`
	} `json:"data"`
}

type payloadLine struct {
	Kind    string    `json:"kind"`
	Site    string    `json:"site,omitempty"`
	Count   int       `json:"count"`
	Signals []string  `json:"signals"`
	Since   time.Time `json:"since"`
}

func newPayload(m Message) payload {
	p := payload{Type: "postern." + m.Lines[0].Kind.String(), Timestamp: m.At}
	p.Data.Summary, p.Data.ConsoleURL = m.subject(), m.link()
	for _, l := range m.Lines {
		p.Data.Events = append(p.Data.Events, payloadLine{l.Kind.String(), l.siteName(), l.Count, m.signalNames(l.Signals), l.Since})
	}
	return p
}

// Slack posts {"text": …}, as Slack's incoming webhooks and their imitators expect.
func Slack(address string) (Channel, error) {
	return newHook("slack", address, func(m Message, _ http.Header) ([]byte, error) {
		return json.Marshal(map[string]string{"text": "Postern: " + m.text()})
	})
}

// Ntfy posts plain text, with the headers that make it a push notification on an ntfy topic.
func Ntfy(address string) (Channel, error) {
	return newHook("ntfy", address, func(m Message, header http.Header) ([]byte, error) {
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("X-Title", m.subject())
		header.Set("X-Click", m.link())
		if m.Lines[0].Kind.alarming() {
			header.Set("X-Priority", "high")
		}
		return []byte(m.text()), nil
	})
}

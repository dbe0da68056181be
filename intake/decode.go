package intake

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
)

// Draft is what a visitor sent, unchanged and unchecked.
type Draft struct {
	Site, Parent, Lang string
	Page, Name, Text   reader.Text
	honeypot           bool
	proof              string
}

// fields returns all of the draft that is stored.
func (d Draft) fields() moderation.Fields { return moderation.CommentFields(d.Text, d.Name, d.Page) }

// form has every field that a client can set. Others are ignored.
type form struct {
	Text   string `json:"text"`
	Page   string `json:"page"`
	Name   string `json:"name"`
	Parent string `json:"parent"`
	Site   string `json:"site"`

	// These belong to Postern's own form, so another program's value of another type is no fault.
	Lang     any `json:"lang"`
	Homepage any `json:"homepage"` // hidden from people, so only programs fill it
	Altcha   any `json:"altcha"`
}

// decode reads a body. The draft shares no memory with it.
func decode(contentType string, body []byte) (Draft, error) {
	var f form
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return Draft{}, errMediaType
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	switch mediaType {
	case "application/json":
		err = f.readJSON(body)
	case "application/x-www-form-urlencoded":
		err = f.readURLEncoded(body)
	case "multipart/form-data":
		err = f.readMultipart(body, parameters["boundary"])
	default:
		err = errMediaType
	}
	if err != nil {
		return Draft{}, err
	}
	lang, _ := f.Lang.(string)
	homepage, _ := f.Homepage.(string)
	proof, _ := f.Altcha.(string)
	return Draft{
		Site: strings.TrimSpace(f.Site), Parent: strings.TrimSpace(f.Parent), Lang: lang,
		Page: reader.New(f.Page), Name: reader.New(f.Name), Text: reader.New(f.Text),
		honeypot: homepage != "", proof: proof,
	}, nil
}

func (f *form) readJSON(body []byte) error {
	if !utf8.Valid(body) { // the decoder would replace the bytes without a word
		return errEncoding
	}
	// Unlike encoding/json, this one can tell "site" from an unknown "Site".
	if rest, err := json.Parse(body, f, json.DontMatchCaseInsensitiveStructFields); err != nil || len(rest) > 0 {
		return errMalformedJSON
	}
	return nil
}

func (f *form) readURLEncoded(body []byte) error {
	if web.TooManyFields(body) {
		return errManyFields
	}
	// A semicolon is ordinary text in a form, but net/url refuses it.
	values, err := url.ParseQuery(strings.ReplaceAll(string(body), ";", "%3B"))
	if err != nil {
		return errMalformedForm
	}
	f.fill(values)
	return nil
}

func (f *form) readMultipart(body []byte, boundary string) error {
	values := url.Values{}
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for range web.MaxFields + 1 {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) && len(values) > 0 {
			f.fill(values)
			return nil
		}
		if err != nil {
			return web.ErrMalformed
		}
		if part.FileName() != "" {
			return errFile
		}
		value, err := io.ReadAll(part)
		if err != nil {
			return web.ErrMalformed
		}
		values.Add(part.FormName(), string(value))
	}
	return errManyFields
}

func (f *form) fill(v url.Values) {
	get := func(name string) string { return strings.Clone(v.Get(name)) } // or a short value would keep the whole body
	*f = form{get("text"), get("page"), get("name"), get("parent"), get("site"), get("lang"), get("homepage"), get("altcha")}
}

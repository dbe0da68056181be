package intake

import (
	"bytes"
	"encoding/json"
	"errors"
	"mime/multipart"
	"net/url"
	"testing"
	"unicode/utf8"

	"postern/internal/web"
)

// A field comes out byte for byte as it went in, in each of the three encodings.
func FuzzDecodeKeepsTheBytes(f *testing.F) {
	f.Add("a;b&c=d+e %41\r\n--x\x00")
	f.Add("\ufeffcaf\xe9")
	f.Fuzz(func(t *testing.T, text string) {
		var parts bytes.Buffer
		w := multipart.NewWriter(&parts)
		if err := errors.Join(w.WriteField("text", text), w.Close()); err != nil {
			t.Fatal(err)
		}
		bodies := map[string][]byte{
			w.FormDataContentType():             parts.Bytes(),
			"application/x-www-form-urlencoded": []byte(url.Values{"text": {text}, "state": {"approved"}}.Encode()),
		}
		if utf8.ValidString(text) {
			bodies["Application/JSON; charset=UTF-8"], _ = json.Marshal(map[string]any{"text": text, "extra": []int{1}, "parent": nil, "Text": "x", "lang": 5})
		}
		for contentType, body := range bodies {
			draft, err := decode(contentType, body)
			clear(body) // Fiber reuses the memory
			if err != nil || draft.Text.Reveal() != text {
				t.Errorf("%s: got %q, %v", contentType, draft.Text.Reveal(), err)
			}
		}
	})
}

// Any body is read, or refused with one of the fixed problems.
func FuzzDecodeRefusesCleanly(f *testing.F) {
	f.Add("application/json", []byte(`{"text":1}`))
	f.Add("application/x-www-form-urlencoded", []byte("text=%zz"))
	f.Add("multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=\"text\"\r\n\r\ncut off"))
	f.Fuzz(func(t *testing.T, contentType string, body []byte) {
		_, err := decode(contentType, body)
		for _, known := range []error{nil, errMediaType, errFile, errEncoding, errMalformedJSON, errMalformedForm, web.ErrMalformed} {
			if errors.Is(err, known) {
				return
			}
		}
		t.Errorf("unexpected error: %v", err)
	})
}

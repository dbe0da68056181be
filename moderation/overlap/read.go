package overlap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const fetchTimeout = 2 * time.Minute

// Read returns a document of about that many bytes, in UTF-8, or in UTF-16 with
// a byte order mark.
func Read(r io.Reader, size int64) (string, error) {
	if size > MaxBytes {
		return "", ErrTooLarge
	}
	var text strings.Builder
	text.Grow(int(max(size, 0)))
	n, err := io.Copy(&text, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if n > MaxBytes {
		return "", ErrTooLarge
	}
	return text.String(), err
}

// Fetch is Read for a URL. Any status but 200 is an error, so that an error page
// is never taken for a clean document. Errors leave the URL out.
func Fetch(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", errors.New("not a valid URL")
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return "", failure.Err
	} else if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return Read(response.Body, response.ContentLength)
}

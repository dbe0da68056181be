package export

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"io"

	"aead.dev/minisign"
)

const (
	generator        = "postern"
	signatureComment = "signature of a Postern manifest"
)

// manifestHead opens manifest.json.
type manifestHead struct {
	Generator string `json:"generator"`
	Site      string `json:"site"`
	BaseURL   string `json:"base_url"`
}

// listed is one file of a manifest.
type listed struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int    `json:"size"`
}

// manifest lists the files added so far.
func (s *Snapshot) manifest() []byte {
	return appendWithList(nil, manifestHead{generator, s.place.Site, s.place.Base + "/"}, "files", len(s.Files), func(i int) any {
		return listed{s.Files[i].Name, s.Files[i].SHA256, len(s.Files[i].Body)}
	})
}

// Key signs one site's manifests.
type Key struct {
	private minisign.PrivateKey
	public  []byte // as minisign.pub
}

// NewKey derives a site's key from the installation's secret, so that replicas agree.
func NewKey(secret []byte, site string) (Key, error) {
	seed := hmac.New(sha256.New, secret)
	seed.Write([]byte(site))
	public, private, err := minisign.GenerateKey(bytes.NewReader(seed.Sum(nil)))
	if err != nil {
		return Key{}, err
	}
	text, err := public.MarshalText()
	return Key{private, append(text, '\n')}, err
}

// sign makes a prehashed signature, with no time in its comments.
func (k Key) sign(manifest []byte, site string) []byte {
	hashed := minisign.NewReader(bytes.NewReader(manifest))
	_, _ = io.Copy(io.Discard, hashed) // neither side can fail
	return hashed.SignWithComments(k.private, "file:"+manifestFile+"\tsite:"+site, signatureComment)
}

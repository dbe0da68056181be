package main

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"
)

// realThreads are pages with published comments, once importThreads has run.
var realThreads = pages("/real/", 100)

var (
	countsURI   = "/counts?" + url.Values{"page": realThreads}.Encode()
	dearestText = url.Values{"text": {accents}}.Encode()
)

// madeUpID has the form of an id or a receipt.
func madeUpID() string { return strings.ToLower(rand.Text()[:25]) + "a" }

func readThread(r *fasthttp.Request, query string) {
	r.SetRequestURI("/thread?page=" + query)
	r.Header.Set(fasthttp.HeaderAcceptEncoding, "gzip")
}

func someRealThread() string { return realThreads[mathrand.IntN(len(realThreads))] }

func recolouredThread(r *fasthttp.Request) {
	readThread(r, fmt.Sprintf("%s&accent=%06x", someRealThread(), mathrand.IntN(1<<24)))
}

// madeUpThread asks for a real thread from a random comment or in a random colour, or for a random page.
func madeUpThread(r *fasthttp.Request) {
	switch mathrand.IntN(3) {
	case 0:
		readThread(r, someRealThread()+"&from="+madeUpID())
	case 1:
		recolouredThread(r)
	default:
		readThread(r, "/"+madeUpID())
	}
}

func dearestMeasure(r *fasthttp.Request) { postForm(r, "/measure", dearestText) }

func hundredCounts(r *fasthttp.Request) { r.SetRequestURI(countsURI) }

func madeUpReceipt(r *fasthttp.Request) {
	r.SetRequestURI("/receipt/" + madeUpID())
	r.Header.Set(fasthttp.HeaderAccept, "text/html")
}

func (b *bench) importThreads(ctx context.Context, t *target) error {
	return t.own.load(ctx, func() (string, error) { return b.writeExport(realThreads) }, "import")
}

// cacheThreads has one visitor read each real thread.
func (b *bench) cacheThreads(ctx context.Context, t *target) error {
	if err := b.importThreads(ctx, t); err != nil {
		return err
	}
	open, err := b.openThreads(t)
	if err == nil && open != len(realThreads) {
		err = fmt.Errorf("only %d of %d threads show their form", open, len(realThreads))
	}
	return err
}

// stillCached counts the real threads that are served from the cache. It locks every thread in
// the store without telling the server, so that only a page rendered earlier still has a form.
func (b *bench) stillCached(ctx context.Context, t *target) (int, error) {
	store, err := t.own.openStore()
	if err != nil {
		return 0, err
	}
	defer store.Close()
	if _, err := store.ExecContext(ctx, `UPDATE threads SET locked = TRUE`); err != nil {
		return 0, err
	}
	return b.openThreads(t)
}

// openThreads counts the real threads that are served with a form.
func (b *bench) openThreads(t *target) (open int, err error) {
	for _, page := range realThreads {
		response, err := b.once(t.address, func(r *fasthttp.Request) { readThread(r, page) })
		if err != nil {
			return 0, err
		}
		html, err := response.BodyUncompressed()
		if err != nil {
			return 0, err
		}
		if response.StatusCode() == fasthttp.StatusOK && strings.Contains(string(html), `<form id="form"`) {
			open++
		}
	}
	return open, nil
}

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"postern/internal/testkit/solver"
)

// Kinds of answer that the measures look for.
const (
	served        = "200"
	postAccepted  = "202"
	proofRequired = "429 proof_required"
	wrongProof    = proofRequired + ", wrong proof"
)

// kindOf returns an answer's status, with the code of a refusal in JSON or on a page.
func kindOf(answer *fasthttp.Response) string {
	status := strconv.Itoa(answer.StatusCode())
	if answer.StatusCode() < fasthttp.StatusBadRequest {
		return status
	}
	if bytes.Contains(answer.Body(), []byte(solver.PageMark)) {
		return proofRequired
	}
	if bytes.Contains(answer.Body(), []byte(`"detail":"The proof of work is wrong`)) {
		return wrongProof
	}
	for _, before := range []string{`"code":"`, `data-code="`} {
		if _, rest, found := bytes.Cut(answer.Body(), []byte(before)); found {
			code, _, _ := bytes.Cut(rest, []byte(`"`))
			return status + " " + string(code)
		}
	}
	return status
}

// answers counts what a load gets, by kind.
type answers struct {
	mu    sync.Mutex
	kinds map[string]int
}

func newAnswers() *answers { return &answers{kinds: map[string]int{}} }

// add is a load's judge, which takes any answer.
func (a *answers) add(_ int, answer *fasthttp.Response, _ time.Duration) error {
	kind := kindOf(answer)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.kinds[kind]++
	return nil
}

func (a *answers) count(kind string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.kinds[kind]
}

// String lists the commonest first.
func (a *answers) String() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	kinds := slices.SortedFunc(maps.Keys(a.kinds), func(x, y string) int { return cmp.Compare(a.kinds[y], a.kinds[x]) })
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%d × `%s`", a.kinds[kind], kind)
	}
	return strings.Join(kinds, ", ")
}

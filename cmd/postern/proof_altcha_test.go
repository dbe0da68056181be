package main

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"testing"

	"postern/internal/db"
	"postern/internal/testkit/browser"
)

// solveWithAltchaLib returns the proof that npm's altcha-lib makes for the member "challenge" of a JSON object.
func solveWithAltchaLib(t *testing.T, object string) string {
	t.Helper()
	browser.NodeModule(t, "altcha-lib")
	return node(t, "--input-type=module", "-e", `
		import { solveChallenge } from "altcha-lib";
		import { deriveKey } from "altcha-lib/algorithms/web/pbkdf2";
		const { challenge } = JSON.parse(process.argv[1]);
		const solution = await solveChallenge({ challenge, deriveKey });
		process.stdout.write(btoa(JSON.stringify({ challenge, solution })));`, object)
}

func TestAltchaLibSolvesTheChallenge(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil, "--challenge-above", "0")
	from, post := stranger(), fields{"page": "/a", "text": "from a program"}
	post["altcha"] = solveWithAltchaLib(t, g.post(from, post).shows(t, http.StatusTooManyRequests, "proof_required").body)
	g.post(from, post).shows(t, http.StatusAccepted, "receipt")
}

func TestFormSolvesAsAltchaLibDoes(t *testing.T) {
	t.Parallel()
	type solution struct {
		Counter    int
		DerivedKey string
	}
	open := func(t *testing.T, proof string) (string, solution) {
		object, err := base64.StdEncoding.DecodeString(proof)
		must(t, err)
		var payload struct{ Solution solution }
		must(t, json.Unmarshal(object, &payload))
		return string(object), payload.Solution
	}
	chromium := startProofBrowser(t)
	for name, c := range map[string]struct{ host, hasWebCrypto string }{
		"with WebCrypto":           {"localhost", "true"},
		"outside a secure context": {plainHost, "false"},
	} {
		t.Run(name, func(t *testing.T) {
			p := startProxiedSite(t, chromium, c.host, "0")
			p.edit("solver.js", func(script string) string {
				return script + `if (!!crypto.subtle !== ` + c.hasWebCrypto + `) throw new Error("the worker is in the wrong context");`
			})
			frame := p.openThread()
			frame.submit("either way")
			frame.reads("awaiting review")

			object, ours := open(t, p.sent("-a"))
			if _, theirs := open(t, solveWithAltchaLib(t, object)); ours != theirs {
				t.Errorf("the form found %v, and altcha-lib %v", ours, theirs)
			}
		})
	}
}

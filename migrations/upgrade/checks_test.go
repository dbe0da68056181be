package upgrade

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
)

// checkQuota has a sender with a spent quota send a new post, and then their first one again.
func checkQuota(in *installation, spent spentQuota) {
	in.refuse("rate_limited", post{from: spent.first.from, text: "One too many."})
	if receipt := in.accept(spent.first); receipt != spent.receipt {
		in.t.Errorf("a repeat got the receipt %s, and the first post %s", receipt, spent.receipt)
	}
}

// checkSoonSame gives caches and background jobs time to make two views equal, and returns the reference's.
func checkSoonSame(when string, reference, upgraded *installation, look func(*installation) view) view {
	var want, got view
	eventually(func() bool {
		want, got = look(reference), look(upgraded)
		return len(differences(want, got)) == 0
	})
	checkSame(upgraded.t, when, want, got)
	return want
}

func checkBackgroundWork(reference, upgraded *installation) {
	for place, shown := range checkSoonSame("after the background work", reference, upgraded, backgroundView) {
		if shown == "" || shown == "0" {
			upgraded.t.Errorf("%s is empty, and so proves nothing", place)
		}
	}
}

// checkDoctor allows one finding: that the tests' PostgreSQL runs without fsync.
func checkDoctor(in *installation) {
	in.t.Helper()
	report, err := in.command("doctor", "--public-url", "http://"+in.address).Output()
	lax := in.store.URL != "" && bytes.Contains(report, []byte("FAIL  durability")) && bytes.Count(report, []byte("FAIL")) == 1
	if err != nil && !lax {
		in.t.Errorf("doctor: %v\n%s", err, report)
	}
}

// undoAll presses the buttons that the release had shown, the latest first.
func undoAll(in *installation, data *contents) {
	for _, undo := range slices.Backward(data.undos) {
		in.sendForm(undo.form).says(undo.report)
	}
}

func checkImportAddsNothing(in *installation, data *contents) {
	before := len(in.submissions())
	if report := in.cli("import", data.archive); !strings.Contains(report, " 0 new, 6 already present") || len(in.submissions()) != before {
		in.t.Errorf("importing again: %s", report)
	}
}

// checkAssistant uses a grant and a proposal, which a restore has to end.
func checkAssistant(in *installation, data *contents, restored bool) {
	for _, name := range []string{data.answered, in.objects("queue", "show", data.answered)[0].text("content_sha256")} {
		if trace := in.cli("trace", name); !strings.Contains(trace, "proposal "+data.proposal) {
			in.t.Errorf("what a grant of the release read cannot be traced: %s", trace)
		}
	}
	proposal := in.open("/console/proposals/" + data.proposal)
	if restored {
		proposal.says("This cannot be approved")
		if a := in.callTool(data.investigator, "list_submissions", object{}); a.status != http.StatusUnauthorized {
			in.t.Errorf("a restored grant got %d: %s", a.status, a.body)
		}
		return
	}
	proposal.press("Approve and publish")
	waitForComment(in, "page=/tea", "About four minutes.").says("How long should it steep?")

	refused := in.objects("queue", "list", "--state", "refused", "--site", "default")[0].text("id")
	if envelope := in.useTool(data.investigator, "read_submission", object{"id": refused}); !strings.Contains(envelope.text("original"), attempt) {
		in.t.Errorf("an investigator read %v", envelope)
	}
}

// waitForComment returns the outermost comment that holds a text, with its replies.
func waitForComment(in *installation, thread, text string) element {
	in.t.Helper()
	in.waitFor(thread+" shows "+text, func() bool { return len(in.open("/thread?"+thread).all("article", text)) > 0 })
	return in.open("/thread?"+thread).find("article", text)
}

// checkWorkGoesOn posts and decides under the limits, locks, moves and blocks that the release stored.
func checkWorkGoesOn(in *installation, data *contents) {
	in.refuse("rate_limited", post{from: data.spentSender, text: "Earl Grey"})
	in.refuse("thread_locked", post{page: "/closed", text: "Too late."})
	in.refuse("thread_locked", post{page: "/quiet", text: "Too early."})
	in.refuse("paused", post{site: "shop", text: "Anyone there?"})
	in.cli("queue", "resume", "--site", "shop")
	in.waitFor("the shop takes posts", func() bool { return in.submit(post{site: "shop", text: "Open again."}).status == http.StatusAccepted })

	in.accept(post{from: data.blockedSender, text: "Still blocked."})
	if id := newest(in); !strings.Contains(listed(in, "state=blocked"), id) {
		in.t.Error("a blocked sender's new post is not set aside")
	}

	in.evidence(data.pending).press("Approve").says("Approved 1 post.")
	waitForComment(in, "page=/tea", "Nameless and waiting.")

	in.accept(post{parent: data.published, text: "A new answer to an old comment."})
	in.cli("queue", "approve", newest(in))
	waitForComment(in, "page=/tea", "A new answer to an old comment.").says("Plain words")

	in.accept(post{page: "/old", text: "Sent to the former address."})
	in.cli("queue", "approve", newest(in))
	waitForComment(in, "page=/new", "Sent to the former address.")

	moderator := in.with(in.program, in.store)
	if queue := signIn(moderator, "max"); len(queue.all("article", "blue teapot")) != 1 || len(queue.all("article", "Assam")) != 0 {
		in.t.Errorf("the shop's moderator sees: %s", queue.text())
	}
}

// checkErasure erases a post that the release stored and indexed.
func checkErasure(in *installation, data *contents) {
	onDisk := in.store.URL == "" // PostgreSQL keeps dead rows until it vacuums
	if onDisk && len(wordsOnDisk(in)) == 0 {
		in.t.Fatal("the post's words are not in the data folder even before it is erased")
	}
	in.cli("erase", data.toErase)
	in.waitFor("the erased post leaves its thread", func() bool { return !strings.Contains(in.get("/thread?page=/tea").body, erasedText) })
	if ids := listed(in, "state=all&q="+erasedText); ids != "" {
		in.t.Errorf("a search still finds %s", ids)
	}
	if onDisk {
		if left := wordsOnDisk(in); len(left) > 0 {
			in.t.Errorf("erasing left %v", left)
		}
	}
}

// wordsOnDisk looks through the data folder for the words of the post to erase. It leaves
// out their first letters, which a search index may share with the word before.
func wordsOnDisk(in *installation) (found []string) {
	folder := os.DirFS(in.store.Dir)
	must(in.t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		for _, word := range []string{erasedText, erasedName, erasedOriginal} {
			if bytes.Contains(content, []byte(word[2:])) {
				found = append(found, word+" in "+name)
			}
		}
		return err
	}))
	return found
}

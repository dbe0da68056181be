package people

import "strings"

// actionWords say the audit log's actions as a person would.
var actionWords = map[string]string{
	"approve":  "Approved a comment",
	"reject":   "Rejected a comment",
	"flag":     "Confirmed an attempt",
	"requeue":  "Put a comment back in the queue",
	"undo":     "Undid a decision",
	"reply":    "Replied",
	"withdraw": "Withdrew their comment",
	"block":    "Blocked a sender",
	"unblock":  "Lifted a block",
	"erase":    "Erased a submission",
	"purge":    "Purged content",
	"expire":   "Erased data past its retention",
	"import":   "Imported comments",
	"pause":    "Paused intake",
	"resume":   "Resumed intake",
	"recount":  "Counted the posts again",

	"thread.lock":      "Locked a thread",
	"thread.unlock":    "Unlocked a thread",
	"thread.move":      "Moved a thread",
	"thread.move_back": "Moved a thread back",

	"catalog.sync": "Synced the catalog",
	"note.save":    "Saved an editor’s note",
	"note.remove":  "Removed an editor’s note",
	"page.save":    "Saved a page of the catalog",
	"page.remove":  "Removed a page of the catalog",
	"site.save":    "Saved the site’s title and summary",
	"site.remove":  "Removed the site’s title and summary",

	"grant.issue":      "Issued a grant",
	"grant.revoke":     "Revoked a grant",
	"grant.stop":       "Stopped the assistant",
	"grant.resume":     "Resumed the assistant",
	"grant.proposed":   "Made a proposal",
	"proposal.approve": "Approved a proposal",
	"proposal.reject":  "Rejected a proposal",
	"tool.keep":        "Kept a tool’s pinned definition",
	"proposal.done":    "Carried out a proposal",
	"proposal.failed":  "Carried out a proposal, and its tool failed",
	"proposal.unknown": "Sent a proposal, and got no answer",
	"tool.pinned":      "Pinned a tool",
	"tool.disabled":    "Disabled a changed tool",
	"tool.accept":      "Accepted a changed tool",

	"grant.denied_outside_grant":         "Was denied a call outside its grant",
	"grant.denied_untrusted_instruction": "Was denied a call after reading untrusted text",
	"grant.denied_lethal_trifecta":       "Was denied a call that could leak private data",
	"grant.denied_invalid_arguments":     "Was denied a call with invalid arguments",
	"grant.denied_budget_spent":          "Was denied a call beyond its budget",
	"grant.denied_tool_changed":          "Was denied a tool that had changed",
	"grant.denied_grant_ended":           "Was denied a call after its grant ended",
	"grant.denied_failure":               "Was denied a call that could not be checked",

	"user.add":            "Added a user",
	"user.join":           "Joined by link",
	"user.rights":         "Changed the role or sites",
	"user.display_name":   "Changed a display name",
	"user.remove":         "Removed a user",
	"user.password":       "Set a new password",
	"user.sign_in":        "Signed in",
	"user.sign_out":       "Signed out everywhere",
	"user.totp_on":        "Set up two-step sign-in",
	"user.totp_off":       "Turned off two-step sign-in",
	"user.recovery_codes": "Renewed recovery codes",
	"invitation.create":   "Made an invitation",
	"invitation.withdraw": "Withdrew an invitation",
}

// inWords turns an action that is not listed, such as "key.made", into "Key: made".
func inWords(action string) string {
	if words, ok := actionWords[action]; ok || action == "" {
		return words
	}
	return strings.ToUpper(action[:1]) + strings.NewReplacer(".", ": ", "_", " ").Replace(action[1:])
}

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

	"thread.lock":   "Locked a thread",
	"thread.unlock": "Unlocked a thread",
	"thread.move":   "Moved a thread",
	"catalog.sync":  "Synced the catalog",

	"grant.issue":      "Issued a grant",
	"grant.revoke":     "Revoked a grant",
	"grant.stop":       "Stopped the assistant",
	"grant.resume":     "Resumed the assistant",
	"grant.proposed":   "Made a proposal",
	"proposal.approve": "Approved a proposal",
	"proposal.reject":  "Rejected a proposal",
	"tool.keep":        "Kept a tool’s pinned definition",
	"tool.accept":      "Accepted a changed tool",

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

// onSubmissions are the actions whose subject has a page in the console.
var onSubmissions = []string{"approve", "reject", "flag", "requeue", "undo", "reply", "block"}

// inWords turns an action that is not listed, such as "tool.pinned", into "Tool: pinned".
func inWords(action string) string {
	if words, ok := actionWords[action]; ok || action == "" {
		return words
	}
	return strings.ToUpper(action[:1]) + strings.NewReplacer(".", ": ", "_", " ").Replace(action[1:])
}

package review

import (
	"cmp"
	"strings"

	"postern/internal/audit"
	"postern/moderation"
	"postern/moderation/detect"
)

// Labels for the codes that do not read well as they are.
var (
	signalLabels = map[detect.Signals]string{
		detect.Instruction: "Instruction to an AI",
		detect.EncodedBlob: "Encoded data",
		detect.Honeypot:    "Hidden field filled",
		detect.StaffName:   "Name imitates staff",
		detect.NearCopy:    "Near-copy",
	}
	standingLabels = map[moderation.Standing]string{
		moderation.Proven:   "proven, or from a regular",
		moderation.Unproven: "unproven",
	}
	ruleLabels = map[string]string{
		"rate_limited":           "Too many posts",
		moderation.ProofRequired: "Asked for a proof",
		"too_large":              "Body too large",
		"origin_not_allowed":     "Unlisted origin",
		"paused":                 "Intake paused",
	}
)

func signalLabel(d detect.Detector) string { return cmp.Or(signalLabels[d.Signal], capital(d.Name)) }

func ruleLabel(code string) string { return cmp.Or(ruleLabels[code], capital(code)) }

// capital turns an ASCII code such as "too_long" into "Too long".
func capital(code string) string {
	first := min(1, len(code))
	return strings.ToUpper(code[:first]) + strings.ReplaceAll(code[first:], "_", " ")
}

// who names an actor inside a sentence.
func who(actor string) string {
	switch actor {
	case moderation.Author:
		return "its author"
	case audit.Shell:
		return "the command line"
	case audit.System:
		return "Postern"
	}
	return actor
}

// whoFor is who, in a sentence to that user.
func whoFor(user, actor string) string {
	if actor == user {
		return "you"
	}
	return who(actor)
}

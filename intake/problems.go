package intake

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"postern/internal/web"
	"postern/moderation"
	"postern/sanitize"
)

const howToProve = "Solve this ALTCHA challenge, and send the post again with the field altcha: " +
	"one string, the Base64 of the JSON {challenge, solution: {counter, derivedKey}}."

var (
	errMediaType     = web.Refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "Send application/json, application/x-www-form-urlencoded or multipart/form-data.")
	errFile          = web.Refuse(http.StatusUnsupportedMediaType, "files_not_accepted", "A post cannot carry a file.")
	errMalformedJSON = web.Refuse(http.StatusBadRequest, "malformed", "The body must be one JSON object whose fields are strings.")
	errMalformedForm = web.Refuse(http.StatusBadRequest, "malformed", "The form has a broken percent escape; write % as %25.")
	errManyFields    = web.Refuse(http.StatusBadRequest, "malformed", "The form has over "+strconv.Itoa(web.MaxFields)+" fields; write an & inside a value as %26.")
	errOrigin        = web.Refuse(http.StatusForbidden, "origin_not_allowed", "This site may not post here. Its owner can list it with --origin.")

	errUnproven = web.Refuse(http.StatusTooManyRequests, moderation.ProofRequired,
		"This site asks for a proof of work just now. "+howToProve)
	errBadProof = web.Refuse(http.StatusTooManyRequests, errUnproven.Code,
		"The proof of work is wrong, used, out of date, or from another address or site. "+howToProve)

	errEncoding = unacceptable("", string(sanitize.InvalidEncoding), "The text is not valid UTF-8.")
	errSite     = unacceptable("site", "unknown_site", "No site of that name is set up here.")
	errPage     = unacceptable("page", "invalid_page", "The page must be an http or https URL or a path, of at most 2,048 bytes.")
	errParent   = unacceptable("parent", "unknown_parent", "The comment you are replying to is not published on this page.")

	errLocked    = web.Refuse(http.StatusForbidden, "thread_locked", "Comments on this page are closed.")
	errPaused    = web.Refuse(http.StatusServiceUnavailable, "paused", "Comments are paused for now. Try again later.").After(10 * time.Minute)
	errQueueFull = web.Refuse(http.StatusServiceUnavailable, "queue_full", "Too many comments are waiting for review. Try again later.").After(10 * time.Minute)
)

// quotaSpent names the network, since its posts may all be other people's.
func quotaSpent(quota int) *web.Problem {
	return &web.Problem{
		Status: http.StatusTooManyRequests, Code: "rate_limited", Quota: quota,
		Detail: "As many posts as an hour allows (" + strconv.Itoa(quota) + ") have come from your network, which others may share. Try again later.",
	}
}

func unacceptable(field, code, detail string) *web.Problem {
	return &web.Problem{Status: http.StatusUnprocessableEntity, Code: code, Detail: detail, Field: field}
}

// brokenRule explains why the sanitizer refused a field.
func brokenRule(field string, refusal error, limits sanitize.Limits) *web.Problem {
	switch {
	case errors.Is(refusal, sanitize.Empty):
		return unacceptable(field, string(sanitize.Empty), "The comment is empty, or holds only links.")
	case errors.Is(refusal, sanitize.TooLong):
		return unacceptable(field, string(sanitize.TooLong), fmt.Sprintf("The %s may have at most %d characters.", field, limits.MaxChars))
	case errors.Is(refusal, sanitize.UnbrokenString):
		return unacceptable(field, string(sanitize.UnbrokenString), fmt.Sprintf("The %s has an unbroken string of over %d characters.", field, limits.MaxRun))
	}
	return unacceptable(field, errEncoding.Code, errEncoding.Detail)
}

// notAdmitted explains why the store would not take a post.
func notAdmitted(err error) *web.Problem {
	switch {
	case errors.Is(err, moderation.ErrUnproven):
		return errUnproven
	case errors.Is(err, moderation.ErrPaused):
		return errPaused
	case errors.Is(err, moderation.ErrQueueFull):
		return errQueueFull
	case errors.Is(err, moderation.ErrThreadLocked):
		return errLocked
	case errors.Is(err, moderation.ErrNoParent):
		return errParent
	}
	return web.ErrUnavailable
}

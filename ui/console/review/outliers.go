package review

import (
	"github.com/gofiber/fiber/v2"

	"postern/moderation/triage"
)

// outliers are the members of a group that are least like the rest.
type outliers struct{}

func (*Review) addOutliers(*fiber.Ctx, []card, triage.Mark) error { return nil }

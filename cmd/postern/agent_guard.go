package main

import (
	"crypto/sha256"
	"errors"
	"time"

	"github.com/gofiber/fiber/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"postern/internal/web"
	"postern/moderation/broker"
)

const (
	// wrongGrantsPerMinute is how many wrong tokens one network may have looked up.
	wrongGrantsPerMinute = 600
	knownGrants          = 1024
)

// guardWrongGrants wraps the assistant's endpoint. A token that has worked is not
// counted, so a stranger on an assistant's network cannot interrupt it.
func guardWrongGrants(proxies web.Proxies, handle fiber.Handler) fiber.Handler {
	guard := web.NewGuard(wrongGrantsPerMinute, time.Minute)
	known, _ := lru.New[[sha256.Size]byte, struct{}](knownGrants) // fails only for a size below one
	return func(c *fiber.Ctx) error {
		token, from := sha256.Sum256(c.Request().Header.Peek(fiber.HeaderAuthorization)), proxies.Client(c)
		counted := !known.Contains(token)
		if counted {
			if err := guard.Allow(from); err != nil {
				return err
			}
		}
		err := handle(c)
		if errors.Is(err, broker.ErrToken) {
			known.Remove(token)
			return err
		}
		if counted {
			guard.Refund(from)
		}
		if err == nil && c.Method() == fiber.MethodPost { // a preflight needs no token
			known.Add(token, struct{}{})
		}
		return err
	}
}

package main

import (
	"context"

	"github.com/gofiber/fiber/v2"
)

func (s *server) mountOperations(context.Context) error {
	s.app.Get("/healthz", func(c *fiber.Ctx) error { return c.SendString("ok\n") })
	s.app.Get("/readyz", func(c *fiber.Ctx) error {
		if _, err := s.db.SchemaVersion(c.UserContext()); err != nil {
			return err
		}
		return c.SendString("ok\n")
	})
	return nil
}

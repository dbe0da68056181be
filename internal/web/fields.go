package web

import (
	"bytes"

	"github.com/gofiber/fiber/v2"
)

// MaxFields is the most fields in a query or in a stranger's form. Each one is parsed
// into memory of its own, so a body of 30,000 empty fields would take megabytes.
const MaxFields = 200

func manyFields(encoded []byte) bool { return bytes.Count(encoded, []byte("&")) >= MaxFields }

// FormTooWide reports, without parsing it, whether a URL-encoded body has more than MaxFields.
func FormTooWide(c *fiber.Ctx) bool { return manyFields(c.BodyRaw()) }

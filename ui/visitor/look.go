package visitor

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"
)

// look is the owner's theme, colours and font. What does not parse is left out.
type look struct {
	theme, font              string
	accent, text, background colour
}

func lookOf(c *fiber.Ctx) look {
	return look{
		theme:      oneOf(c.Query("theme"), "light", "dark"),
		font:       oneOf(c.Query("font"), "serif", "sans-serif", "monospace"),
		accent:     parseColour(c.Query("accent")),
		text:       parseColour(c.Query("color")),
		background: parseColour(c.Query("background")),
	}
}

// oneOf returns the choice that equals value, never value itself.
func oneOf(value string, choices ...string) string {
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice
		}
	}
	return ""
}

func (l look) query() url.Values {
	query := url.Values{}
	for _, pair := range [...][2]string{
		{"theme", l.theme}, {"font", l.font},
		{"accent", l.accent.hex()}, {"color", l.text.hex()}, {"background", l.background.hex()},
	} {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return query
}

// scheme is "light", "dark", or empty to follow the reader. An owner's
// background settles it, so that the default text stays legible.
func (l look) scheme() string {
	switch {
	case l.theme != "" || l.background == 0:
		return l.theme
	case l.background.light():
		return "light"
	}
	return "dark"
}

// css sets the properties that thread.css declares, or is empty if it need not.
func (l look) css() string {
	var rules string
	if l.accent != 0 {
		on := "fff"
		if l.accent.light() {
			on = "000"
		}
		rules += "--accent:#" + l.accent.hex() + ";--on-accent:#" + on + ";"
	}
	if l.text != 0 {
		rules += "--text:#" + l.text.hex() + ";"
	}
	if l.background != 0 {
		rules += "--background:#" + l.background.hex() + ";--inset:1rem;"
	}
	if l.font != "" {
		rules += "--font:" + l.font + ";"
	}
	if rules == "" {
		return ""
	}
	return ":root{" + rules + "}\n"
}

func serveLook(c *fiber.Ctx) error {
	c.Set(fiber.HeaderCacheControl, "public, max-age=86400")
	return c.Type("css", "utf-8").SendString(lookOf(c).css())
}

// colour is 0x01RRGGBB, or zero for none.
type colour uint32

// parseColour reads three or six hex digits, with or without a #.
func parseColour(s string) colour {
	s = strings.TrimPrefix(s, "#")
	if len(s) == 3 {
		s = string([]byte{s[0], s[0], s[1], s[1], s[2], s[2]})
	}
	if len(s) != 6 {
		return 0
	}
	rgb, err := strconv.ParseUint(s, 16, 24)
	if err != nil {
		return 0
	}
	return colour(1<<24 | rgb)
}

func (c colour) hex() string {
	if c == 0 {
		return ""
	}
	return fmt.Sprintf("%06x", uint32(c)&0xffffff)
}

// light reports whether black has more contrast on the colour than white, by WCAG's measure.
func (c colour) light() bool {
	linear := func(shift int) float64 {
		channel := float64(c>>shift&0xff) / 255
		if channel <= 0.04045 {
			return channel / 12.92
		}
		return math.Pow((channel+0.055)/1.055, 2.4)
	}
	return 0.2126*linear(16)+0.7152*linear(8)+0.0722*linear(0) > 0.179
}

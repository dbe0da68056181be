package people

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/boombuler/barcode/qr"
	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/ui/console"
)

func (s *section) accountPage(c *fiber.Ctx) error {
	ctx, user := c.UserContext(), console.UserOf(c)
	sessions, err := s.Accounts.Sessions(ctx, user)
	if err != nil {
		return err
	}
	codes, err := s.Accounts.RecoveryCodesLeft(ctx, user)
	if err != nil {
		return err
	}
	return s.render(c, "account", "Your account", struct {
		Sessions, Codes int
		TypedName       string
	}{sessions, codes, typedDisplayName(c, user)})
}

// typedDisplayName is the user's display name, or the one just sent if it was refused.
func typedDisplayName(c *fiber.Ctx, user account.User) string {
	return cmp.Or(posted(c, "display_name"), user.DisplayName)
}

func (s *section) renameSelf(c *fiber.Ctx) error {
	name := console.UserOf(c).Name
	shown, err := s.Accounts.SetDisplayName(c.UserContext(), name, name, posted(c, "display_name"))
	if err != nil {
		return err
	}
	return s.con.Redirect(c, "/account", console.Done("You now reply as "+shown+"."))
}

func (s *section) changePassword(c *fiber.Ctx) error {
	password, err := newPassword(c, "new")
	if err != nil {
		return err
	}
	name := console.UserOf(c).Name
	if err := s.Accounts.SetPassword(c.UserContext(), name, name, password, console.SessionToken(c)); err != nil {
		return err
	}
	return s.con.Redirect(c, "/account", console.Done("Your password is changed, and your other browsers are signed out."))
}

// enrolPage stores nothing: the secret travels in the form until a code confirms it.
func (s *section) enrolPage(c *fiber.Ctx) error {
	secret := posted(c, "secret")
	if !account.ValidTOTPSecret(secret) {
		secret = account.NewTOTPSecret()
	}
	_, host, _ := strings.Cut(s.con.Base.Origin(), "://")
	address := (&url.URL{
		Scheme: "otpauth", Host: "totp", RawQuery: "issuer=Postern&secret=" + secret,
		Path: "/Postern:" + console.UserOf(c).Name + " at " + strings.ReplaceAll(host, ":", " "), // apps split the label at a colon
	}).String()
	picture, err := drawQR(address)
	if err != nil {
		return err
	}
	var groups []string
	for i := 0; i < len(secret); i += 4 {
		groups = append(groups, secret[i:i+4])
	}
	return s.render(c, "two-step", "Set up two-step sign-in", struct {
		Secret string
		Groups []string
		QR     qrCode
	}{secret, groups, picture})
}

// qrCode is an SVG path in a square of Size units, margin included.
type qrCode struct {
	Size int
	Path string
}

func drawQR(text string) (qrCode, error) {
	const margin = 4
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return qrCode{}, err
	}
	var path strings.Builder
	side := code.Bounds().Dx()
	for y := range side {
		for x := range side {
			if light, _, _, _ := code.At(x, y).RGBA(); light == 0 {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+margin, y+margin)
			}
		}
	}
	return qrCode{side + 2*margin, path.String()}, nil
}

func (s *section) enrol(c *fiber.Ctx) error {
	codes, err := s.Accounts.EnableTOTP(c.UserContext(), console.UserOf(c), posted(c, "secret"), posted(c, "code"), console.SessionToken(c))
	if err != nil {
		return err
	}
	return s.pages.Render(c, "recovery-codes", "Recovery codes", codes, console.Done("Two-step sign-in is on, and your other browsers are signed out."))
}

func (s *section) renewCodes(c *fiber.Ctx) error {
	codes, err := s.Accounts.RenewRecoveryCodes(c.UserContext(), console.UserOf(c))
	if err != nil {
		return err
	}
	return s.pages.Render(c, "recovery-codes", "Recovery codes", codes, console.Done("Your old recovery codes no longer work."))
}

func (s *section) unenrol(c *fiber.Ctx) error {
	name := console.UserOf(c).Name
	if err := s.Accounts.DisableTOTP(c.UserContext(), name, name, console.SessionToken(c)); err != nil {
		return err
	}
	return s.con.Redirect(c, "/account", console.Done("Two-step sign-in is off."))
}

package people

import (
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/notify"
	"postern/ui/console"
)

type channelState struct {
	Name  string
	Stuck *notify.Stuck
}

func (s *section) alertsPage(c *fiber.Ctx) error {
	var channels []channelState
	for _, channel := range s.Alerts.Channels {
		stuck, err := s.Alerts.Stuck(c.UserContext(), channel)
		if err != nil {
			return err
		}
		channels = append(channels, channelState{channel.Name(), stuck})
	}
	return s.render(c, "alerts", "Alerts", struct {
		Channels      []channelState
		Quiet, Digest time.Duration
	}{channels, s.Alerts.Quiet, s.Alerts.Digest})
}

func (s *section) testAlerts(c *fiber.Ctx) error {
	ctx, results := c.UserContext(), make([]console.Notice, len(s.Alerts.Channels))
	var sending sync.WaitGroup
	for i, channel := range s.Alerts.Channels {
		sending.Go(func() {
			results[i] = console.Done("A test alert went out by " + channel.Name() + ".")
			if err := s.Alerts.Test(ctx, channel); err != nil {
				results[i] = console.Failed("The test alert by " + channel.Name() + " failed: " + err.Error())
			}
		})
	}
	sending.Wait()
	return s.con.Redirect(c, "/alerts", results...)
}

package visitor

import (
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
)

// allowance is what a network may spend in a minute on each kind of read that no cache
// answers. It is meant for a school: a thousand people behind one address.
const allowance = 60_000

// What a read costs of the allowance, roughly in proportion to its work.
const (
	threadCost  = 10
	receiptCost = 10
	// maxCommentsCost keeps even the largest page of a thread within a reader's reach.
	maxCommentsCost = 1000
)

func measureCost(bytes int) int { return 1 + bytes/512 }

func countsCost(pages int) int { return 2 + pages/4 }

// commentsCost is added to threadCost once the page has been read.
func commentsCost(t moderation.Thread) int {
	return min(len(t.Items)/2+t.Bytes/1024, maxCommentsCost)
}

// guards are apart, so that typing cannot use up reading, nor either of them a receipt.
type guards struct{ threads, measures, receipts *web.Guard }

func newGuards() guards {
	guard := func() *web.Guard { return web.NewGuard(allowance, time.Minute) }
	return guards{threads: guard(), measures: guard(), receipts: guard()}
}

// spend takes a cost from the allowance of the request's network, or refuses the request.
func (p *Pages) spend(c *fiber.Ctx, guard *web.Guard, cost int) error {
	return guard.Spend(p.Proxies.Client(c), cost)
}

// spendOnComments counts work that is done, so it can refuse only the network's next read.
func (p *Pages) spendOnComments(c *fiber.Ctx, t moderation.Thread) {
	_ = p.spend(c, p.guards.threads, commentsCost(t))
}

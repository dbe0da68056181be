package account

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"postern/internal/web"
)

// throttle counts wrong guesses. A try is counted before it is checked, so that
// racing ones cannot pass the limit, and refunded if it was right.
//
// No count that a stranger can raise is kept by name alone: that would let
// anyone lock a user out.
type throttle struct {
	networks      *web.Limiter // passwords for one name from an IPv4 address or an IPv6 /64
	allocations   *web.Limiter // passwords for any names from an IPv4 address or an IPv6 /48
	browsers      *web.Limiter // passwords from the browsers that a user has signed in with
	confirmations *web.Limiter // passwords from a user's sessions
	codes         *web.Limiter // second factors for a user
}

func newThrottle() throttle {
	return throttle{
		networks:      web.NewLimiter(10, 5*time.Minute),
		allocations:   web.NewLimiter(25, 5*time.Minute),
		browsers:      web.NewLimiter(10, 5*time.Minute),
		confirmations: web.NewLimiter(10, 5*time.Minute),
		codes:         web.NewLimiter(10, 30*time.Minute),
	}
}

// admit counts an attempt. It returns the hasher to use, and the refund.
func (s *Store) admit(ctx context.Context, a Attempt) (hasher, func(), error) {
	t := s.throttle
	if a.Browser != "" {
		mark, err := s.browserMark(ctx, a.Name)
		if err != nil {
			return hasher{}, nil, err
		}
		if hmac.Equal([]byte(mark), []byte(a.Browser)) && t.browsers.Allow(mark) == nil {
			return s.staff, func() { t.browsers.Refund(mark) }, nil
		}
	}
	network := a.From.Network().String() + digest(nameKey(a.Name))
	allocation := a.From.WideNetwork().String()
	// The wider limit comes first, so that one client cannot fill the other with names.
	if err := t.allocations.Allow(allocation); err != nil {
		return hasher{}, nil, err
	}
	if err := t.networks.Allow(network); err != nil {
		t.allocations.Refund(allocation)
		return hasher{}, nil, err
	}
	return s.strangers, func() {
		t.networks.Refund(network)
		t.allocations.Refund(allocation)
	}, nil
}

// browserMark is what a browser keeps to show that it has signed in under a name.
func (s *Store) browserMark(ctx context.Context, name string) (string, error) {
	key, err := s.db.Secret(ctx, "known-browser")
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(nameKey(name)))
	return hex.EncodeToString(mac.Sum(nil)), nil
}

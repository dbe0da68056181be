package account

import (
	"fmt"
	"net/netip"
	"testing"

	"postern/internal/web"
)

func TestOne48CannotClearAnotherNetworksGuesses(t *testing.T) {
	s := &Store{throttle: newThrottle()}
	guesses := 0
	admitted := func(calls int, address func() string) (n int) {
		for range calls {
			guesses++
			from := web.Client{Address: netip.MustParseAddr(address())}
			if _, _, err := s.admit(t.Context(), Attempt{Name: fmt.Sprint("user", guesses), From: from}); err == nil {
				n++
			}
		}
		return n
	}
	var single, home int
	for range 4 {
		single += admitted(12, func() string { return "203.0.113.9" })
		home += admitted(10_000, func() string { return fmt.Sprintf("2001:db8:1:%x::1", guesses) })
	}
	if single != 25 || home != 25 {
		t.Errorf("%d guesses passed from the address and %d from the /48, want 25 each", single, home)
	}
}

package account

import "postern/internal/web"

// refund takes back a try that was right, if the limiter can.
func refund(l *web.Limiter, key string) {
	if r, ok := any(l).(interface{ Refund(string) }); ok {
		r.Refund(key)
	}
}

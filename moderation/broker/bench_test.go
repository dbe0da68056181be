package broker

import (
	"encoding/json"
	"testing"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
	"postern/moderation/broker/policy"
)

// BenchmarkPolicy sets each read through the broker beside the bare one. The
// difference is the token's lookup, the decision, and the durable commit of the
// label, the budget and the record. A fronted read also lists
// the server's tools, to compare the definition with its pin.
func BenchmarkPolicy(b *testing.B) {
	for name, store := range map[string]func(testing.TB) db.Options{"sqlite": dbtest.SQLite, "postgres": dbtest.Postgres} {
		b.Run(name, func(b *testing.B) {
			k := newDesk(b, dbtest.Open(b, store(b)))
			id := k.receive("When is the next talk?")
			b.Run("submission/bare", func(b *testing.B) {
				for b.Loop() {
					s, err := k.store.Get(k.ctx, nil, moderation.ID(id))
					k.must(err)
					_ = s.Envelope()
				}
			})
			b.Run("submission/brokered", k.repeat(policy.ReadSubmission, object{"id": id}))
			b.Run("fronted/bare", func(b *testing.B) {
				session, err := k.fronted[0].Server.Open(k.ctx, "bare")
				k.must(err)
				defer session.Release()
				for b.Loop() {
					_, err := session.Call(k.ctx, "read_document", json.RawMessage(`{"name":"revenue"}`))
					k.must(err)
				}
			})
			b.Run("fronted/brokered", k.repeat("office_read_document", object{"name": "revenue"}))
		})
	}
}

func (k *desk) repeat(tool string, arguments object) func(*testing.B) {
	return func(b *testing.B) {
		var token string
		for i := 0; b.Loop(); i++ {
			if i%policy.MaxReads == 0 {
				_, token, _ = k.Issue(k.ctx, "test", Request{Task: "all"})
			}
			if answer := k.call(k.bearer(token), tool, arguments); answer.Outcome != policy.Allowed {
				b.Fatal(answer.Outcome)
			}
		}
	}
}

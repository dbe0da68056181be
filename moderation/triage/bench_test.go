package triage

import (
	"slices"
	"testing"

	"postern/internal/db/dbtest"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

// BenchmarkFollow measures the steps for 10,000 new posts, on a site that has a rank.
func BenchmarkFollow(b *testing.B) {
	for name, texts := range map[string][]string{"prose": mt.Prose(mt.Seeded(), 10_000), "wave": mt.Variants(mt.Seeded(), 10_000, mt.Spam...)} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, dbtest.SQLite(b))
			f.Give(moderation.Approved, f.Post("hello"))
			for part := range slices.Chunk(texts, 500) {
				f.PostAll(part)
			}
			for b.Loop() {
				f.OK(f.index.Reset(f.Ctx))
				f.OK(f.index.stepUntil(f.Ctx, work{follow: true}, func(_ state, left backlog) bool { return left.empty() }))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(texts)), "ns/post")
		})
	}
}

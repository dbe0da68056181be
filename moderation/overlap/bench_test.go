package overlap

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
)

// proseSource returns a maker of sentences, whose words are as unevenly common as a language's.
func proseSource() func() string {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := make([]string, 50_000)
	for i := range vocabulary {
		for range 2 + random.IntN(7) {
			vocabulary[i] += string(rune('a' + random.IntN(26)))
		}
	}
	rank := rand.NewZipf(random, 1.05, 3, uint64(len(vocabulary)-1))
	return func() string {
		sentence := make([]string, 10+random.IntN(35))
		for i := range sentence {
			sentence[i] = vocabulary[rank.Uint64()]
		}
		return strings.Join(sentence, " ") + ".\n"
	}
}

// BenchmarkMillionSubmissions searches a SQLite store of 1,000,000 comments.
func BenchmarkMillionSubmissions(b *testing.B) {
	d, err := db.Open(b.Context(), db.Options{Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer d.Close()
	store, err := moderation.Open(b.Context(), d, moderation.Options{})
	if err != nil {
		b.Fatal(err)
	}
	sentence, batch := proseSource(), make([]moderation.Imported, 1000)
	for n := range 1000 {
		for i := range batch {
			batch[i] = moderation.Imported{
				SourceID: strconv.Itoa(n*len(batch) + i), State: moderation.Pending,
				Content: moderation.Content{Fields: moderation.CommentFields(reader.New(sentence()), reader.New("A reader"), reader.New(fmt.Sprintf("/posts/number-%d/", i)))},
			}
		}
		if _, err := store.Import(b.Context(), moderation.Actor{}, moderation.Source{Site: "default"}, batch); err != nil {
			b.Fatal(err)
		}
	}
	for _, size := range []int{2_000, 50_000_000} {
		var document strings.Builder
		for document.Len() < size {
			document.WriteString(sentence())
		}
		document.WriteString(batch[0].Text().Reveal())
		b.Run(fmt.Sprint(size, " bytes"), func(b *testing.B) {
			for b.Loop() {
				if len(scan(b, New(d, store), ownerOf(noon), document.String())) == 0 {
					b.Fatal("the planted comment was not found")
				}
			}
		})
	}
}

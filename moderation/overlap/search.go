package overlap

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"

	"postern/internal/progress"
)

const (
	recordsPerBatch = 1024
	// maxSearchers is as many as one reader of the store keeps busy.
	maxSearchers = 3
)

// hit is a passage, as a range of the index's letters.
type hit struct {
	source     *Source
	start, end uint32
}

func indexDocuments(documents []string, status io.Writer) (*index, error) {
	size := 0
	for _, document := range documents {
		size += len(document)
	}
	if size > MaxBytes {
		return nil, ErrTooLarge
	}
	bar := progress.Start(status, "Reading", int64(size))
	l := make(letters, 0, size+size/2) // with room for second views
	for i := range documents {
		documents[i] = unescape(documents[i])
		eachView(documents[i], func(view string, _ int) { l = append(l.add(view), boundary) })
		bar.Add(int64(len(documents[i])))
	}
	bar.Stop()

	bar = progress.Start(status, "Indexing", int64(len(l)))
	defer bar.Stop()
	return newIndex(l, bar), nil
}

// search takes every stored text past the index once.
func (c *Checker) search(ctx context.Context, x *index, status io.Writer) ([]hit, error) {
	if len(x.letters) < leastRun {
		return nil, nil
	}
	var bar *progress.Bar
	if status != nil {
		total, err := c.count(ctx)
		if err != nil {
			return nil, err
		}
		bar = progress.Start(status, "Searching", total)
		defer bar.Stop()
	}

	batches := make(chan []record, maxSearchers)
	found := make([][]hit, min(runtime.GOMAXPROCS(0), maxSearchers))
	var searchers sync.WaitGroup
	for i := range found {
		searchers.Go(func() {
			for batch := range batches {
				found[i] = x.addHits(found[i], batch)
			}
		})
	}
	var batch []record
	err := c.readers(ctx, func(r record) error {
		bar.Add(1)
		if !r.text.Empty() {
			batch = append(batch, r)
		}
		if len(batch) == recordsPerBatch {
			batches <- batch
			batch = make([]record, 0, recordsPerBatch)
		}
		return nil
	})
	batches <- batch
	close(batches)
	searchers.Wait()
	return slices.Concat(found...), err
}

func (x *index) addHits(hits []hit, batch []record) []hit {
	var l letters
	for _, r := range batch {
		r.eachText(func(field Field, text string) {
			if len(text) < seed {
				return
			}
			l = l[:0].add(unescape(text))
			var source *Source
			x.eachRun(l, func(shared run) {
				if !x.isPassage(shared, l, field) {
					return
				}
				if source == nil {
					source = &Source{r.ID, field, r.Arrived}
				}
				hits = append(hits, hit{source, uint32(shared.place), uint32(shared.place + shared.length)})
			})
		})
	}
	return hits
}

package main

import (
	"context"
	"testing"
)

type countedStore struct {
	protocol
	rows int
}

func (s *countedStore) stored(context.Context, []string) (int, error) { return s.rows, nil }

func TestCheckStoredFailsUnlessRowsMatchAcknowledgements(t *testing.T) {
	for _, written := range []int{9, 10, 11} {
		store := &countedStore{rows: 100}
		err := checkStored(t.Context(), &target{protocol: store}, nil, func() (int, error) {
			store.rows += written
			return 10, nil
		})
		if (err == nil) != (written == 10) {
			t.Errorf("10 acknowledged and %d stored: %v", written, err)
		}
	}
}

package moderation

import (
	"context"

	"postern/internal/db"
)

// GetTx is Get inside the caller's transaction. After LockQueue, what it returns stays true until that ends.
func (s *Store) GetTx(ctx context.Context, tx *db.Tx, sites Sites, id ID) (Submission, error) {
	return s.get(ctx, tx, sites, id)
}

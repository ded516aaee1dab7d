package store

import (
	"context"
	"database/sql"
)

// Pool is for tests that inspect or hinder the database.
func (s *Store) Pool() *sql.DB { return s.db.pool }

// FlushAndForget writes a batch, and keeps it as if the answer to the commit had been lost.
func (s *Store) FlushAndForget(ctx context.Context, experiment string) error {
	f := s.feeds[experiment]
	b, _ := f.seal()
	err := f.write(ctx, b)
	f.sealed = b
	return err
}

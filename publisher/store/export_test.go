package store

import (
	"context"
	"database/sql"

	"github.com/penguin/penguin/internal/totals"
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

// Upgrade brings the schema up to date, as a job does before it reads or writes.
func (s *Store) Upgrade(ctx context.Context) error { return s.db.prepare(ctx) }

// Totals are what package prom exports.
func (s *Store) Totals(ctx context.Context) ([]totals.Totals, error) { return s.totals(ctx) }

package ledgersql

import (
	"context"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
)

var ErrControlHandle = errControlHandle

// AsIfARead returns a function that hands any statement to one snapshot, as if
// it had been mistaken for a read, so that only the database stands in its way.
func (db *DB) AsIfARead(ctx context.Context) (send func(query string, args ...any) error, end func(), err error) {
	s, err := db.pool.pin(ctx)
	if err != nil {
		return nil, nil, err
	}
	return func(query string, args ...any) error {
		_, err := s.query(ctx, sqltext.Parse(query), args)
		return err
	}, s.end, nil
}

// Snapshots returns how many are held.
func (db *DB) Snapshots() int { return len(db.pool.slots) }

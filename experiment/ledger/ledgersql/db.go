package ledgersql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
)

// A DB is one database with a handle for each side of an experiment. It is an
// [experiment.Sandbox], to be listed beside a ledger.
type DB struct {
	// Control is for the control and the rest of the program. It refuses a
	// candidate's context.
	Control *sql.DB
	// Candidate cannot write, whatever context it is given.
	Candidate *sql.DB

	settings settings
	dialect  backend.Dialect // nil if offline
	pool     *snapshotPool   // nil if offline
	running  sync.Map        // *session: those whose candidates have started
}

func init() { backend.SetBuilder(newDB) }

func newDB(ctx context.Context, database backend.Database, opts []Option) (*DB, error) {
	settings, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	db := &DB{settings: settings, dialect: database.Dialect, pool: newSnapshotPool(database, settings)}
	db.Control = sql.OpenDB(controlConnector{database.Control, db})
	db.Candidate = sql.OpenDB(candidateConnector{db})
	if err := db.try(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("ledgersql: %w", err), db.Close())
	}
	return db, nil
}

// try finds at set-up what would otherwise skip every call.
func (db *DB) try(ctx context.Context) error {
	if err := db.Control.PingContext(ctx); err != nil {
		return err
	}
	snapshot, err := db.pool.pin(ctx)
	if err == nil {
		snapshot.end()
	}
	return err
}

// Offline returns handles with no database behind them, for replaying golden
// cases. Both answer from the case. Of the options, give the [WithName] and
// [VolatileArgs] that the cases were captured with.
func Offline(opts ...Option) (*DB, error) {
	settings, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	db := &DB{settings: settings}
	db.Control = sql.OpenDB(candidateConnector{db})
	db.Candidate = db.Control
	return db, nil
}

// For returns the handle of the side that ctx belongs to, for code that both
// sides share. Outside a candidate that is Control.
func (db *DB) For(ctx context.Context) *sql.DB {
	if candidateIn(ctx) != nil {
		return db.Candidate
	}
	return db.Control
}

func candidateIn(ctx context.Context) *journal.Journal {
	if j := journal.From(ctx); j != nil && j.IsCandidate() {
		return j
	}
	return nil
}

var errOffline = errors.New("ledgersql: an Offline database only answers golden replays, given their context")

// Open pins a snapshot for one call. The experiment calls it.
func (db *DB) Open(ctx context.Context) (experiment.Session, error) {
	if db.pool == nil {
		return nil, errOffline
	}
	snapshot, err := db.pool.pin(ctx)
	if err != nil {
		return nil, err
	}
	return &session{db: db, snapshot: snapshot}, nil
}

// NeedsControlFirst is true: a candidate is answered from the control's record.
func (db *DB) NeedsControlFirst() bool { return true }

// Close ends the snapshots and closes both handles.
func (db *DB) Close() error {
	err := errors.Join(db.Candidate.Close(), db.Control.Close())
	if db.pool != nil {
		err = errors.Join(err, db.pool.close())
	}
	return err
}

package soak

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// databases are those of one run.
type databases struct {
	shop     *ledgersql.DB
	location string // of the store
	// disrupt keeps the store out of order until ctx ends, and calls during meanwhile.
	disrupt func(ctx context.Context, during func()) error
}

func onSQLite(t *testing.T) databases {
	shop, err := sqlite.Open(t.Context(), testdb.SQLite(t))
	must(t, err)
	path := filepath.Join(t.TempDir(), "store.db")
	return databases{shop, path, func(ctx context.Context, during func()) error {
		unlock, err := lockSQLite(path)
		if err != nil {
			return err
		}
		during()
		<-ctx.Done()
		return unlock()
	}}
}

func lockSQLite(path string) (unlock func() error, err error) {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(60000)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	tx, err := db.Begin()
	if err != nil {
		db.Close()
		return nil, err
	}
	return func() error {
		defer db.Close()
		return tx.Rollback()
	}, nil
}

func onPostgres(t *testing.T) databases {
	shopURL, storeURL := testdb.Postgres(t), testdb.Postgres(t)
	shop, err := postgres.Open(t.Context(), shopURL, testdb.Reader(t, shopURL))
	must(t, err)
	admin, err := sql.Open("pgx", storeURL)
	must(t, err)
	t.Cleanup(func() { admin.Close() })
	return databases{shop, storeURL, func(ctx context.Context, during func()) error {
		done := make(chan struct{})
		defer func() { <-done }()
		go func() {
			defer close(done)
			during()
		}()
		// Only this test's database. The pauses let some transactions get as far as their commit.
		for {
			_, err := admin.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
			if err != nil || !sleep(ctx, rand.N(30*time.Millisecond)) {
				return err
			}
		}
	}}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// troubleStore has an operator at work and the store failing, in turn, until ctx ends.
func (s *soak) troubleStore(ctx context.Context, r *rand.Rand) {
	upTo := func(d time.Duration) time.Duration { return time.Duration(r.Int64N(int64(d))) }
	for {
		s.operate(r)
		outage, end := context.WithTimeout(ctx, upTo(time.Second))
		err := s.disrupt(outage, func() {
			if s.store.Flush(outage) != nil {
				s.failedFlushes.Add(1)
			}
		})
		if end(); err != nil {
			s.errorf("disrupt the store: %v", err)
		}
		if !sleep(ctx, upTo(2*time.Second)) {
			return
		}
	}
}

// operate moves the ramp, and adds or removes a phantom. The store may still
// be recovering, so any of it may fail; the audit must see the phantom at work.
func (s *soak) operate(r *rand.Rand) {
	ctx := s.t.Context()
	_, _ = s.store.MoveRamp(ctx, ramped, ramp.ToStep(1+r.IntN(3)), "soak")
	fingerprint, ok := s.acceptable.Load().(string)
	switch {
	case !ok:
	case r.IntN(4) == 0:
		_ = s.store.RemovePhantom(ctx, ramped, fingerprint)
	default:
		_ = s.store.AddPhantom(ctx, ramped, store.Phantom{Fingerprint: fingerprint, Reason: "soak", Expires: time.Now().Add(time.Hour)})
	}
}

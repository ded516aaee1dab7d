package store_test

import (
	"sync"
	"testing"

	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

func TestConnectionsCutJustBeforeClosingLoseNothing(t *testing.T) {
	ctx, location := t.Context(), testdb.Postgres(t)
	s, err := store.Open(location)
	if err != nil {
		t.Fatal(err)
	}
	result := publisher.Result{Experiment: "allocate", Outcome: publisher.Match}
	_ = s.Publish(ctx, result)
	if err := s.Flush(ctx); err != nil {
		t.Fatal(err)
	}
	var readers sync.WaitGroup // fill the pool
	for range 4 {
		readers.Go(func() {
			for range 5 {
				_ = s.Ping(ctx)
			}
		})
	}
	readers.Wait()
	testdb.Exec(t, "pgx", location, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	_ = s.Publish(ctx, result)
	if err := s.Close(ctx); err != nil || s.Dropped() != 0 {
		t.Errorf("Close: %v, with %d results dropped", err, s.Dropped())
	}
}

package bench

import (
	"database/sql"
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// onEachStore gives run a way to make empty databases of each kind.
func onEachStore(b *testing.B, run func(b *testing.B, driver string, location func(*testing.B) string)) {
	b.Run("sqlite", func(b *testing.B) {
		run(b, "sqlite", func(b *testing.B) string { return filepath.Join(b.TempDir(), "penguin.db") })
	})
	b.Run("postgres", func(b *testing.B) { run(b, "pgx", func(b *testing.B) string { return testdb.Postgres(b) }) })
}

func storeCheck(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

func openMigration(b *testing.B, location string) (*store.Store, *store.Migration) {
	s, err := store.Open(location, store.WithStartTimeout(time.Minute))
	storeCheck(b, err)
	m := s.Migration(ramp.Plan{})
	storeCheck(b, m.Watch(publisher.Source{Experiment: "allocate"}))
	return s, m
}

// storedResults is 6,500 tenants, with 20 causes in the given share of results.
func storedResults(oneIn int) []publisher.Result {
	results, penguins := publishedResults(6500, 0), publishedResults(6500, 20)
	for i := range len(results) / oneIn {
		results[i*oneIn] = penguins[i]
	}
	for i := range results {
		if i%500 != 0 { // only a few tenants are slow
			results[i].CandidateDuration = results[i].ControlDuration
		}
	}
	return results
}

// insertEach is the baseline: a prepared INSERT into a table with no index, and for SQLite the store's own settings.
func insertEach(b *testing.B, driver, location string, results []publisher.Result) {
	if driver == "sqlite" {
		location += "?_pragma=journal_mode(wal)&_pragma=synchronous(normal)"
	}
	db, err := sql.Open(driver, location)
	storeCheck(b, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TABLE results (experiment TEXT, at BIGINT, outcome TEXT, data TEXT)`)
	storeCheck(b, err)
	insert, err := db.Prepare(`INSERT INTO results VALUES ($1, $2, $3, $4)`)
	storeCheck(b, err)
	defer insert.Close()
	for i := 0; b.Loop(); i++ {
		r := &results[i%len(results)]
		data, err := json.Marshal(r)
		storeCheck(b, err)
		_, err = insert.Exec(r.Experiment, r.Time.Unix(), r.Outcome.String(), string(data))
		storeCheck(b, err)
	}
}

// BenchmarkStoreWrite times one result all the way into the database. It
// flushes every 2,000, as the store does by itself at 1,000 results a second.
func BenchmarkStoreWrite(b *testing.B) {
	onEachStore(b, func(b *testing.B, driver string, location func(*testing.B) string) {
		for _, shape := range []struct {
			name  string
			oneIn int
		}{{"1in100penguins", 100}, {"allpenguins", 1}} {
			results := storedResults(shape.oneIn)
			b.Run(shape.name+"/impl=insert", func(b *testing.B) { insertEach(b, driver, location(b), results) })
			b.Run(shape.name+"/impl=penguin", func(b *testing.B) {
				s, m := openMigration(b, location(b))
				ctx := b.Context()
				defer s.Close(ctx)
				b.ResetTimer()
				for i := range b.N {
					storeCheck(b, m.Publish(ctx, results[i%len(results)]))
					if i%2000 == 1999 || i == b.N-1 {
						storeCheck(b, s.Flush(ctx))
					}
				}
				b.StopTimer()
			})
		}
	})
}

// BenchmarkStoreJob times all that the store adds to one run of a cron job with 100 results.
func BenchmarkStoreJob(b *testing.B) {
	onEachStore(b, func(b *testing.B, _ string, location func(*testing.B) string) {
		where, results := location(b), storedResults(10)
		for i := 0; b.Loop(); i++ {
			s, m := openMigration(b, where)
			for j := range 100 {
				storeCheck(b, m.Publish(b.Context(), results[(i*100+j)%len(results)]))
			}
			storeCheck(b, s.Close(b.Context()))
		}
	})
}

// BenchmarkStoreReport reads stores that were really given that many results.
// The small ones have the large one's span, or its rate.
func BenchmarkStoreReport(b *testing.B) {
	const span = 90 * 24 * time.Hour
	onEachStore(b, func(b *testing.B, _ string, location func(*testing.B) string) {
		for _, size := range []struct {
			name    string
			results int
			span    time.Duration
		}{{"100000in22hours", 100_000, span / 100}, {"100000in90days", 100_000, span}, {"10000000in90days", 10_000_000, span}} {
			b.Run(size.name, func(b *testing.B) {
				s, m := openMigration(b, location(b))
				ctx, results, began := b.Context(), storedResults(100), time.Now().Add(-size.span)
				defer s.Close(ctx)
				for i := range size.results {
					r := results[i%len(results)]
					r.Time = began.Add(size.span / time.Duration(size.results) * time.Duration(i))
					storeCheck(b, m.Publish(ctx, r))
					if (i+1)%(size.results/50) == 0 {
						storeCheck(b, s.Flush(ctx))
					}
				}
				for b.Loop() {
					r, err := s.Report(ctx, store.Query{})
					if err != nil || r.Verdict.Runs.Judged() != uint64(size.results) || len(r.Clusters) != 20 {
						b.Fatal(r, err)
					}
				}
			})
		}
	})
}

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

// filledStore is really given that many results, spread evenly over span.
func filledStore(b *testing.B, location string, n int, span time.Duration) *store.Store {
	s, m := openMigration(b, location)
	b.Cleanup(func() { s.Close(b.Context()) })
	results, began := storedResults(100), time.Now().Add(-span)
	for i := range n {
		r := results[i%len(results)]
		r.Time = began.Add(span / time.Duration(n) * time.Duration(i))
		storeCheck(b, m.Publish(b.Context(), r))
		if (i+1)%(n/50) == 0 {
			storeCheck(b, s.Flush(b.Context()))
		}
	}
	return s
}

// BenchmarkStoreReport reads three stores in turn: 10 million results in 90
// days, and 100,000 over the same span and at the same rate.
func BenchmarkStoreReport(b *testing.B) {
	const span = 90 * 24 * time.Hour
	onEachStore(b, func(b *testing.B, _ string, location func(*testing.B) string) {
		sizes := [...]int{10_000_000, 100_000, 100_000}
		var stores [len(sizes)]*store.Store
		var took [len(sizes)]time.Duration
		for i, span := range [...]time.Duration{span, span, span / 100} {
			stores[i] = filledStore(b, location(b), sizes[i], span)
		}
		for b.Loop() {
			for i, s := range stores {
				began := time.Now()
				r, err := s.Report(b.Context(), store.Query{})
				if took[i] += time.Since(began); err != nil || r.Verdict.Runs.Judged() != uint64(sizes[i]) || len(r.Clusters) != 20 {
					b.Fatal(r, err)
				}
			}
		}
		b.ReportMetric(float64(took[0])/float64(b.N), "ns/op")
		b.ReportMetric(float64(took[0])/float64(took[1]), "x-same-span")
		b.ReportMetric(float64(took[0])/float64(took[2]), "x-same-rate")
	})
}

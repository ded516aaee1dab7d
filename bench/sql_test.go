package bench

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// onSQLDatabases gives each database 10,000 rows of stock. PostgreSQL is
// skipped unless PENGUIN_TEST_POSTGRES is set.
func onSQLDatabases(b *testing.B, run func(b *testing.B, db *ledgersql.DB, bare *sql.DB)) {
	for _, driver := range []string{"sqlite", "pgx"} {
		b.Run(driver, func(b *testing.B) {
			var db *ledgersql.DB
			var dsn string
			var err error
			if driver == "pgx" {
				dsn = testdb.Postgres(b)
				db, err = postgres.Open(b.Context(), dsn, testdb.Reader(b, dsn))
			} else {
				dsn = testdb.SQLite(b)
				db, err = sqlite.Open(b.Context(), dsn)
			}
			sqlCheck(b, err)
			defer db.Close()
			testdb.Exec(b, driver, dsn, "CREATE TABLE stock (id integer PRIMARY KEY, sku text, qty int)",
				"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000) INSERT INTO stock SELECT i, 'SKU-' || i, 5 FROM n")
			bare, err := sql.Open(driver, dsn)
			sqlCheck(b, err)
			defer bare.Close()
			run(b, db, bare)
		})
	}
}

func sqlCheck(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func sqlSum(rows *sql.Rows, err error) (sum int, _ error) {
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	var sku string
	var qty int
	for rows.Next() {
		if err := rows.Scan(&sku, &qty); err != nil {
			return 0, err
		}
		sum += qty
	}
	return sum, rows.Err()
}

func sqlRange(ctx context.Context, db *sql.DB, n int) (int, error) {
	return sqlSum(db.QueryContext(ctx, "SELECT sku, qty FROM stock WHERE id <= $1", n))
}

func sqlRowByRow(ctx context.Context, db *sql.DB, n int) (sum int, _ error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }()
	for id := 1; id <= n; id++ {
		qty, err := sqlSum(tx.QueryContext(ctx, "SELECT sku, qty FROM stock WHERE id = $1", id))
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE stock SET qty = $1 WHERE id = $2", qty, id)
		}
		if err != nil {
			return 0, err
		}
		sum += qty
	}
	return sum, tx.Commit()
}

type sqlWork struct {
	name string
	do   func(context.Context, *sql.DB, int) (int, error)
	size int
}

func BenchmarkSQLNotSampled(b *testing.B) { sqlNotSampled(b) }

// BenchmarkSQLBesideSampled is the same while a sampled call runs elsewhere,
// when each write is checked for a lost context.
func BenchmarkSQLBesideSampled(b *testing.B) {
	e, err := experiment.New("beside", experiment.WithSandbox(ledger.Ordered()), experiment.WithOpenTimeout(time.Minute))
	sqlCheck(b, err)
	began := make(chan struct{})
	wait := func(context.Context) (int, error) { close(began); <-b.Context().Done(); return 0, nil }
	go func() {
		_, _ = experiment.Run(context.Background(), wait, func(context.Context) (int, error) { return 0, nil }, experiment.Using(e))
	}()
	<-began
	sqlNotSampled(b)
}

// sqlNotSampled times both handles within one loop, in random order, since the
// difference is far below the drift between two runs.
func sqlNotSampled(b *testing.B) {
	onSQLDatabases(b, func(b *testing.B, db *ledgersql.DB, bare *sql.DB) {
		for _, w := range []sqlWork{{"read", sqlRange, 1}, {"read", sqlRange, 1000}, {"transaction", sqlRowByRow, 5}} {
			name, handles := fmt.Sprintf("%s-%d", w.name, w.size), [2]*sql.DB{db.Control, bare}
			for i, impl := range []string{"penguin", "bare"} {
				b.Run(name+"/impl="+impl, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						_, err := w.do(context.Background(), handles[i], w.size)
						sqlCheck(b, err)
					}
				})
			}
			b.Run(name+"/paired", func(b *testing.B) {
				var took [2][]time.Duration
				for b.Loop() {
					first := rand.IntN(2)
					for _, side := range [2]int{first, 1 - first} {
						start := time.Now()
						_, err := w.do(context.Background(), handles[side], w.size)
						took[side] = append(took[side], time.Since(start))
						sqlCheck(b, err)
					}
				}
				b.ReportMetric(sqlMedian(took[0])/sqlMedian(took[1]), "penguin/bare")
			})
		}
	})
}

func sqlMedian(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkSQLSampled sets a whole experiment, with its snapshot and both
// sides, beside the control alone.
func BenchmarkSQLSampled(b *testing.B) {
	onSQLDatabases(b, func(b *testing.B, db *ledgersql.DB, bare *sql.DB) {
		for _, w := range []sqlWork{{"read", sqlRange, 1}, {"read", sqlRange, 10000}, {"transaction", sqlRowByRow, 100}, {"transaction", sqlRowByRow, 1000}} {
			name := fmt.Sprintf("%s-%d", w.name, w.size)
			b.Run(name+"/impl=penguin", func(b *testing.B) {
				e, err := experiment.New("sql", experiment.WithSandbox(db, ledger.Ordered()), experiment.WithSampler(sampler.Probability(1)),
					experiment.WithBudget(time.Minute), experiment.WithOpenTimeout(time.Minute),
					experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error { return nil })))
				sqlCheck(b, err)
				either := func(ctx context.Context, n int) (int, error) { return w.do(ctx, db.For(ctx), n) }
				call := experiment.Wrap(e, either, either)
				b.ReportAllocs()
				for b.Loop() {
					_, err := call(context.Background(), w.size)
					sqlCheck(b, err)
				}
				sqlCheck(b, e.Close(context.Background()))
				if stats := e.Stats(); stats.Outcomes[publisher.Match] != uint64(b.N) {
					b.Fatalf("not every call matched: %+v", stats)
				}
			})
			b.Run(name+"/impl=bare", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, err := w.do(context.Background(), bare, w.size)
					sqlCheck(b, err)
				}
			})
		}
	})
}

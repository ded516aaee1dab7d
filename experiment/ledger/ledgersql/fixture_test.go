package ledgersql_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

const (
	readOne  = "SELECT qty FROM stock WHERE sku = $1"
	readSum  = "SELECT sum(qty) FROM stock"
	setQty   = "UPDATE stock SET qty = $1 WHERE sku = $2"
	addOrder = "INSERT INTO orders (email) VALUES ($1) RETURNING id"
)

// A fixture is a real database with three items in stock.
type fixture struct {
	*ledgersql.DB
	driver, dsn, reader string
	bare                *sql.DB
}

func (f *fixture) isPostgres() bool { return f.driver == "pgx" }

func onBoth(t *testing.T, test func(*testing.T, *fixture), opts ...ledgersql.Option) {
	t.Parallel()
	for _, driver := range []string{"pgx", "sqlite"} {
		t.Run(driver, func(t *testing.T) { test(t, newFixture(t, driver, opts...)) })
	}
}

func newFixture(t *testing.T, driver string, opts ...ledgersql.Option) *fixture {
	f := &fixture{driver: driver}
	serial := "INTEGER PRIMARY KEY AUTOINCREMENT"
	if f.isPostgres() {
		f.dsn, serial = testdb.Postgres(t), "serial PRIMARY KEY"
		f.reader = testdb.Reader(t, f.dsn)
	} else {
		f.dsn = testdb.SQLite(t)
	}
	testdb.Exec(t, driver, f.dsn, `
		CREATE TABLE stock (sku varchar(8) PRIMARY KEY, qty int CHECK (qty >= 0));
		CREATE TABLE orders (id `+serial+`, email text);
		CREATE VIEW totals AS SELECT sum(qty) AS total FROM stock;
		INSERT INTO stock VALUES ('A', 20), ('B', 30), ('C', 40)`)
	if f.isPostgres() {
		testdb.Exec(t, driver, f.dsn, "CREATE SEQUENCE q", "CREATE FUNCTION drain() RETURNS int LANGUAGE sql AS 'UPDATE stock SET qty = 0 RETURNING 1'")
	}
	f.DB = f.open(t, opts...)
	f.bare = must(sql.Open(driver, f.dsn))
	t.Cleanup(func() { f.bare.Close() })
	return f
}

func (f *fixture) open(t *testing.T, opts ...ledgersql.Option) (db *ledgersql.DB) {
	var err error
	if f.isPostgres() {
		db, err = postgres.Open(t.Context(), f.dsn, f.reader, opts...)
	} else {
		db, err = sqlite.Open(t.Context(), f.dsn, opts...)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func (f *fixture) restock() {
	must(f.bare.Exec("UPDATE stock SET qty = CASE sku WHEN 'A' THEN 20 WHEN 'B' THEN 30 ELSE 40 END"))
}

// contents is every row and sequence.
func (f *fixture) contents() string {
	queries := []string{"SELECT * FROM stock ORDER BY 1", "SELECT * FROM orders ORDER BY 1"}
	if f.isPostgres() {
		queries = append(queries, "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1",
			"SELECT count(*) FROM pg_largeobject_metadata", "SELECT count(*) FROM pg_class")
	} else {
		queries = append(queries, "SELECT * FROM sqlite_sequence", "SELECT name FROM sqlite_master", "PRAGMA user_version")
	}
	var all []string
	for _, query := range queries {
		all = append(all, must(dump(context.Background(), f.bare, query)))
	}
	return strings.Join(all, "\n")
}

type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

// dump returns a query's column types and rows as text.
func dump(ctx context.Context, db querier, query string, args ...any) (string, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var text string
	var row []any
	for _, c := range must(rows.ColumnTypes()) {
		text += fmt.Sprintln(c.Name(), c.DatabaseTypeName(), c.ScanType(), fmt.Sprint(c.Length()), fmt.Sprint(c.DecimalSize()), fmt.Sprint(c.Nullable()))
		row = append(row, new(any))
	}
	for rows.Next() {
		if err := rows.Scan(row...); err != nil {
			return "", err
		}
		for _, v := range row {
			text += fmt.Sprintf("%T %[1]v;", *v.(*any))
		}
	}
	return text, rows.Err()
}

func number(ctx context.Context, db querier, query string, args ...any) (n int, err error) {
	err = db.QueryRowContext(ctx, query, args...).Scan(&n)
	return n, err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A job is one side's code, given that side's handle.
type job func(ctx context.Context, db *sql.DB) (int, error)

func (f *fixture) bind(j job) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) { return j(ctx, f.For(ctx)) }
}

func reading(query string, args ...any) job {
	return func(ctx context.Context, db *sql.DB) (int, error) { return number(ctx, db, query, args...) }
}

func writing(query string, args ...any) job {
	return func(ctx context.Context, db *sql.DB) (int, error) {
		result, err := db.ExecContext(ctx, query, args...)
		if err != nil {
			return 0, err
		}
		return int(must(result.RowsAffected())), nil
	}
}

// steps returns what its last job returns.
func steps(jobs ...job) job {
	return func(ctx context.Context, db *sql.DB) (n int, err error) {
		for _, j := range jobs {
			if n, err = j(ctx, db); err != nil {
				break
			}
		}
		return n, err
	}
}

func returning(n int) job { return func(context.Context, *sql.DB) (int, error) { return n, nil } }

func writesOnly() experiment.Sandbox { return ledger.Ordered(ledger.WritesOnly()) }

func newExperiment(t *testing.T, opts ...experiment.Option) (e *experiment.Experiment, finish func() []publisher.Result) {
	rec := new(experimenttest.Recorder)
	e = must(experiment.New("sql", append([]experiment.Option{
		experiment.WithSampler(sampler.Probability(1)), experiment.WithBudget(20 * time.Second),
		experiment.WithOpenTimeout(20 * time.Second), experiment.WithPublisher(rec), experiment.WithLogger(zap.NewNop()),
	}, opts...)...))
	return e, func() []publisher.Result {
		if err := e.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		return rec.Results()
	}
}

// run returns the one result of an experiment.
func (f *fixture) run(t *testing.T, book experiment.Sandbox, control, candidate job) publisher.Result {
	t.Helper()
	e, finish := newExperiment(t, experiment.WithSandbox(book, f.DB))
	_, _ = experiment.Run(t.Context(), f.bind(control), f.bind(candidate), experiment.Using(e))
	return only(t, finish())
}

func only(t *testing.T, results []publisher.Result) publisher.Result {
	t.Helper()
	if len(results) != 1 {
		t.Fatalf("got %d results", len(results))
	}
	return results[0]
}

func want(t *testing.T, r publisher.Result, outcome publisher.Outcome, reason string) {
	t.Helper()
	if r.Outcome != outcome || !strings.Contains(r.Reason, reason) {
		t.Errorf("got %v %q %+v, want %v %q", r.Outcome, r.Reason, r.Differences, outcome, reason)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

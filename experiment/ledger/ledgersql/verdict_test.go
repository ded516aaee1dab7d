package ledgersql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/internal/ledgertest"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
)

func wantFindings(t *testing.T, r publisher.Result, findings string) {
	t.Helper()
	if got := ledgertest.Findings(r); r.Outcome != publisher.Mismatch || got != findings {
		t.Errorf("got %v %s: %s\nwant a mismatch: %s", r.Outcome, r.Reason, got, findings)
	}
}

func TestARewriteThatGivesUpIsOneFinding(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		r := f.run(t, writesOnly(), allocate, func(ctx context.Context, db *sql.DB) (int, error) {
			return 0, errors.Join(errors.New("unknown product"), must(db.BeginTx(ctx, nil)).Rollback())
		})
		wantFindings(t, r, "error (error) ×1")
		if got, want := r.Differences[1].Control, `{Args: [19, "A"], SQL: "`+setQty+`", InTransaction: true}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}

		unanswerable := func(ctx context.Context, db *sql.DB) (int, error) {
			_, err := number(ctx, db, addOrder, "x")
			return 0, errors.New("add order: " + err.Error())
		}
		write := writing(setQty, 1, "A")
		wantFindings(t, f.run(t, writesOnly(), write, unanswerable), "extra (calls).sql_insert_orders[*] ×1")
		wantFindings(t, f.run(t, writesOnly(), writing(setQty, -1, "A"), write), "value (calls).sql_update_stock[*].Args[*] ×1")

		e, finish := newExperiment(t, experiment.WithSandbox(f.DB, writesOnly()),
			experiment.WithRules(compare.Phantom("new", compare.At("(calls).sql_insert_orders"))))
		_, _ = experiment.Run(t.Context(), f.bind(returning(0)), f.bind(unanswerable), experiment.Using(e))
		want(t, only(t, finish()), publisher.Inconclusive, "no answer")
	})
}

func TestReadingOnAfterADriftDoesNotExcuseIt(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		a, b, c := reading(readOne, "A"), reading(readOne, "B"), reading(readOne, "C")
		setA, setB := writing(setQty, 1, "A"), writing(setQty, 2, "B")
		control, wrong := steps(a, setA, b, setB, c), steps(a, writing(setQty, 9, "A"), b, setB, c)
		for findings, candidate := range map[string]job{
			"value (calls).sql_update_stock[*].Args[*] ×1": wrong,
			"missing (calls).sql_update_stock[*] ×1":       steps(a, b, setB, c),
			"order (calls).sql_update_stock[*] ×1":         steps(b, setB, a, setA, c),
			"repeated (calls).sql_update_stock[*] ×1":      steps(a, setA, setA, b, setB, c),
		} {
			wantFindings(t, f.run(t, writesOnly(), control, candidate), findings)
		}
		// A drift that comes after the stale read may be its doing.
		want(t, f.run(t, writesOnly(), control, steps(setA, reading(readSum), writing(setQty, 9, "B"), c)), publisher.Inconclusive, "withheld")

		e, finish := newExperiment(t, experiment.WithSandbox(f.DB, writesOnly()),
			experiment.WithRules(compare.Phantom("accepted", compare.At("(calls).sql_update_stock"))))
		_, _ = experiment.Run(t.Context(), f.bind(control), f.bind(wrong), experiment.Using(e))
		want(t, only(t, finish()), publisher.Inconclusive, "withheld")
	})
}

func TestNoThirdPartyIsBlamedForWhatTheControlDid(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		const over = "SELECT sum(qty) FROM stock WHERE qty > $1"
		write := writing("UPDATE stock SET qty = qty + 1 WHERE sku = $1", "A")
		for name, control := range map[string]job{
			"a total after the write": steps(write, reading(over, 0)),
			"and before it too":       steps(reading(over, 0), write, reading(over, 0)),
			"chance":                  steps(reading("SELECT count(*) FROM stock WHERE random() > 0.5 GROUP BY sku UNION ALL SELECT 0"), write),
			"a new row by its id": steps(reading("SELECT count(*) FROM orders WHERE id = $1", 0), func(ctx context.Context, db *sql.DB) (int, error) {
				return number(ctx, db, "SELECT count(*) FROM orders WHERE id = $1", must(number(ctx, db, addOrder, "x")))
			}),
		} {
			if r := f.run(t, writesOnly(), control, reading("SELECT count(*) FROM stock, orders")); r.Outcome != publisher.Mismatch {
				t.Errorf("%s: got %v %s", name, r.Outcome, r.Reason)
			}
		}
	})
}

func TestValuesAreMaskedByTheirColumns(t *testing.T) {
	f := newFixture(t, "sqlite")
	testdb.Exec(t, f.driver, f.dsn, "CREATE TABLE accounts (id int, name text, password text, phone int)")
	const insert = "INSERT INTO accounts (id, name, password, phone) VALUES ($1, $2, $3, $4)"
	control := steps(reading("SELECT count(*) FROM accounts WHERE name = $1", "taro"), writing(insert, 4711, "taro", "hunter2", 5550123))
	for _, candidate := range []job{
		reading("SELECT count(*) FROM accounts WHERE password = 'swordfish'"),
		writing(insert, 4712, "hanako", []byte("swordfish"), 5550124),
		writing("INSERT INTO accounts (id, name, password, phone) VALUES (4712, 'hanako', :p, 5550124)", sql.Named("p", "swordfish")),
	} {
		r := f.run(t, ledger.Ordered(), control, candidate)
		text := fmt.Sprint(r.Findings, r.Differences)
		for _, private := range []string{"taro", "hanako", "hunter2", "swordfish", "555012"} {
			if strings.Contains(text, private) {
				t.Errorf("%s shows in %s", private, text)
			}
		}
		if want(t, r, publisher.Mismatch, ""); !strings.Contains(text, "4711") {
			t.Errorf("the id is hidden in %s", text)
		}
	}
	r := f.run(t, ledger.Ordered(), returning(1), writing("INSERT INTO t VALUES (1, 'hanako', $1, $2)", "swordfish", 5550124))
	want(t, r, publisher.Mismatch, "")
	for _, private := range []string{"hanako", "swordfish", "555012"} {
		if text := fmt.Sprint(r.Differences); strings.Contains(text, private) {
			t.Errorf("%s shows in %s", private, text)
		}
	}
}

func TestTimesBytesNullsAndErrorsAreNoPenguins(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		types := map[bool]string{true: "at timestamptz, data bytea", false: "at timestamp, data blob"}[f.isPostgres()]
		testdb.Exec(t, f.driver, f.dsn, "CREATE TABLE events (id int PRIMARY KEY, note text, "+types+")")
		const add = "INSERT INTO events VALUES ($1, $2, $3, $4)"
		at := time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)
		must(f.bare.Exec(add, 1, nil, at, []byte{0, 255}))
		copyRow := func(query string, to int, null any, noBytes any) job {
			return func(ctx context.Context, db *sql.DB) (int, error) {
				var (
					note sql.NullString
					at   time.Time
					data []byte
				)
				if _, err := number(ctx, db, query, -1); !errors.Is(err, sql.ErrNoRows) {
					return 0, err
				}
				must(0, db.QueryRowContext(ctx, query, 1).Scan(&note, &at, &data))
				insert := must(db.PrepareContext(ctx, add))
				defer insert.Close()
				must(insert.ExecContext(ctx, to, note, &at, data))
				clear(data)
				must(insert.ExecContext(ctx, to+1, null, ledger.Now(ctx), noBytes))
				_, err := insert.ExecContext(ctx, 1, null, nil, nil)
				return 0, fmt.Errorf("a duplicate: %w", err)
			}
		}
		const query = "SELECT note, at, data FROM events WHERE id = $1"
		want(t, f.run(t, writesOnly(), copyRow(query, 2, nil, nil), copyRow(query+" LIMIT 1", 2, (*string)(nil), []byte(nil))), publisher.Match, "")
		want(t, f.run(t, writesOnly(), copyRow(query, 4, nil, nil), copyRow(query, 4, nil, []byte{})), publisher.Mismatch, "")
	})
}

func TestCallersThatRaceForTheSameRowsGetNoPenguins(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		if !f.isPostgres() {
			f.dsn += "&_txlock=immediate"
			f.DB = f.open(t)
		}
		lock := map[bool]string{true: " FOR UPDATE"}[f.isPostgres()]
		old := func(ctx context.Context, db *sql.DB) (left int, err error) {
			tx := must(db.BeginTx(ctx, nil))
			for _, sku := range skus {
				qty := must(number(ctx, tx, readOne+lock, sku)) - 1
				must(tx.Exec(setQty, qty, sku))
				left += qty
			}
			return left, tx.Commit()
		}
		for _, opts := range [][]experiment.Option{nil, {experiment.InBackground()}} {
			f.restock()
			e, finish := newExperiment(t, append(opts, experiment.WithSandbox(f.DB, writesOnly()))...)
			var callers sync.WaitGroup
			for range 3 {
				callers.Go(func() {
					for range 4 {
						must(experiment.Run(t.Context(), f.bind(old), f.bind(batched(1)), experiment.Using(e)))
					}
				})
			}
			callers.Wait()
			results := finish()
			for _, r := range results {
				if r.Outcome != publisher.Match {
					want(t, r, publisher.Inconclusive, "third party")
				}
			}
			if left := must(number(t.Context(), f.bare, readSum)); left != 90-3*12 || len(results) == 0 {
				t.Errorf("%d left after %d results", left, len(results))
			}
		}
	})
}

func TestRepeatingTheControlWritesNothingMore(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		lost := func(context.Context) (int, error) {
			return writing("UPDATE stock SET qty = qty - 1")(context.Background(), f.Control)
		}
		bound := func(ctx context.Context) (int, error) {
			return writing("UPDATE stock SET qty = qty - 1")(ctx, f.Control)
		}
		e, finish := newExperiment(t, experiment.WithSandbox(f.DB, writesOnly()), experiment.RepeatableControl())
		for _, control := range []func(context.Context) (int, error){f.bind(allocate), bound, lost} {
			must(experiment.Run(t.Context(), control, f.bind(batched(2)), experiment.Using(e)))
		}
		results := finish()
		if left := must(number(t.Context(), f.bare, readSum)); left != 81 || len(results) != 3 {
			t.Fatalf("%d left after %d results", left, len(results))
		}
		want(t, results[0], publisher.Mismatch, "")
		want(t, results[1], publisher.Mismatch, "")
		want(t, results[2], publisher.Inconclusive, "without its context")
	})
}

package ledgersql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
)

var skus = []string{"A", "B", "C"}

// allocate takes one of each item, row by row, and returns what is left.
func allocate(ctx context.Context, db *sql.DB) (left int, err error) {
	tx := must(db.BeginTx(ctx, nil))
	defer func() { _ = tx.Rollback() }()
	for _, sku := range skus {
		qty := must(number(ctx, tx, readOne, sku)) - 1
		must(tx.Exec(setQty, qty, sku))
		left += qty
	}
	return left, tx.Commit()
}

// batched is its rewrite, which takes n of each.
func batched(n int) job {
	return func(ctx context.Context, db *sql.DB) (left int, err error) {
		tx := must(db.BeginTx(ctx, nil))
		defer func() { _ = tx.Rollback() }()
		rows := must(tx.Query("SELECT sku, qty FROM stock ORDER BY sku FOR UPDATE"))
		defer rows.Close()
		update := must(tx.Prepare("UPDATE stock\n\tSET qty=$1\n\tWHERE sku=$2"))
		for rows.Next() {
			var sku string
			var qty int64
			must(0, rows.Scan(&sku, &qty))
			must(update.Exec(qty-int64(n), &sku))
			left += int(qty) - 1
		}
		return left, tx.Commit()
	}
}

func transact(queries ...string) job {
	return func(ctx context.Context, db *sql.DB) (int, error) {
		tx := must(db.BeginTx(ctx, nil))
		for _, query := range queries {
			must(tx.Exec(query))
		}
		return 0, tx.Commit()
	}
}

func TestCorrectBatchedRewriteOfAWritingControlMatches(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		want(t, f.run(t, writesOnly(), allocate, batched(1)), publisher.Match, "")
		want(t, f.run(t, ledger.Ordered(), allocate, allocate), publisher.Match, "")
		want(t, f.run(t, writesOnly(), allocate, batched(2)), publisher.Mismatch, "")
		if n := must(number(t.Context(), f.bare, readSum)); n != 81 {
			t.Errorf("three allocations left %d", n)
		}
	})
}

func TestEachDriftIsCaughtThoughResultsAreEqual(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		a, b := writing(setQty, 1, "A"), writing(setQty, 2, "B")
		each := steps(reading(readOne, "A"), reading(readOne, "B"), reading(readOne, "C"))
		const zero = "UPDATE stock SET qty = 0"
		for _, c := range []struct {
			kind               compare.Kind
			control, candidate job
		}{
			{compare.Reordered, steps(a, b), steps(b, a)},
			{ledger.FanOut, reading(readSum), each},
			{ledger.FanIn, each, reading(readSum)},
			{ledger.Repeated, transact(zero), steps(transact(zero), transact())},
			{compare.Missing, steps(a, reading(addOrder, "x")), a},
			{compare.Extra, a, steps(a, writing("DELETE FROM orders"))},
			{compare.Changed, a, writing(setQty, 9, "A")},
			{compare.Changed, writing(zero), writing("UPDATE stock SET qty = 1")},
			{compare.Changed, reading(addOrder, "x"), reading(addOrder, "y")},
		} {
			r := f.run(t, ledger.Ordered(), steps(c.control, returning(1)), steps(c.candidate, returning(1)))
			want(t, r, publisher.Mismatch, "")
			if len(r.Differences) == 0 || slices.ContainsFunc(r.Differences, func(d publisher.Difference) bool { return d.Kind != c.kind }) {
				t.Errorf("want only %s, got %+v", c.kind, r.Differences)
			}
		}
	})
}

func TestACallIsShownOnceAndAStepWithoutArguments(t *testing.T) {
	f := newFixture(t, "sqlite")
	a, b := writing("DELETE FROM orders"), writing("DELETE FROM stock")
	for line, sides := range map[string][2]job{
		`📒 (calls).sql_delete_stock[1]: moved {SQL: "DELETE FROM stock"} (call 1 became call 0)`: {steps(a, b), steps(b, a)},
		`📒 (calls).sql_commit[3]: repeated (made more often than in the control)`:                {transact(), steps(transact(), transact())},
		`📒 (calls).sql_commit[1]: missing (only the control made this call)`:                     {transact(), returning(0)},
	} {
		r := f.run(t, ledger.Ordered(), steps(sides[0], returning(1)), steps(sides[1], returning(1)))
		if !slices.ContainsFunc(r.Differences, func(d publisher.Difference) bool { return d.String() == line }) {
			t.Errorf("got %v, want %s", r.Differences, line)
		}
	}
}

func TestWriteOutsideItsTransactionOrRolledBackDiffers(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		const zero = "UPDATE stock SET qty = 0"
		outside := func(ctx context.Context, db *sql.DB) (int, error) {
			tx := must(db.BeginTx(ctx, nil))
			must(db.ExecContext(ctx, zero))
			return 0, tx.Commit()
		}
		undone := func(ctx context.Context, db *sql.DB) (int, error) {
			tx := must(db.BeginTx(ctx, nil))
			must(tx.Exec(zero))
			return 0, tx.Rollback()
		}
		want(t, f.run(t, writesOnly(), transact(zero), outside), publisher.Mismatch, "")
		want(t, f.run(t, writesOnly(), transact(zero), undone), publisher.Mismatch, "")
	})
}

func TestWritesAreAnsweredAsTheControlsWere(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		jobs := []job{
			reading(addOrder, "a@example.com"),
			writing("UPDATE stock SET qty = qty + 1 WHERE qty > $1", 25),
			writing(setQty, -1, "A"), // breaks a constraint
			steps(writing(setQty, 3, "A"), reading(readOne, "A"), writing(setQty, 4, "A"), reading(readOne, "A")),
			func(ctx context.Context, db *sql.DB) (int, error) {
				id, err := must(db.ExecContext(ctx, "INSERT INTO orders (email) VALUES ('b')")).LastInsertId()
				return int(id), err
			},
		}
		if f.isPostgres() {
			jobs = append(jobs, reading("SELECT nextval('q')"), reading("SELECT drain()"), writing("SELECT pg_advisory_xact_lock(1)"),
				reading("WITH gone AS (DELETE FROM orders RETURNING 1) SELECT count(*) FROM gone"))
		}
		for _, j := range jobs {
			want(t, f.run(t, ledger.Ordered(), j, j), publisher.Match, "")
			want(t, f.run(t, writesOnly(), func(ctx context.Context, db *sql.DB) (int, error) {
				_, _ = j(ctx, db)
				return 0, nil
			}, returning(0)), publisher.Mismatch, "")
		}
	})
}

func TestReadsSeeTheSnapshotFromBeforeTheControl(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		write := writing(setQty, 17, "A")
		afterFailure := func(ctx context.Context, db *sql.DB) (int, error) {
			if _, err := number(ctx, db, "SELECT nonsense"); err == nil {
				t.Error("nonsense was read")
			}
			brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
			defer cancel()
			_, _ = number(brief, db, f.endless())
			return number(ctx, db, readSum)
		}
		for _, read := range []job{reading(readSum), reading("SELECT total FROM totals"), afterFailure} {
			f.restock()
			candidate := func(ctx context.Context, db *sql.DB) (int, error) {
				defer write(ctx, db) //nolint:errcheck // the ledger checks it
				return read(ctx, db)
			}
			want(t, f.run(t, writesOnly(), steps(write, returning(90)), candidate), publisher.Match, "")
		}
	})
}

func TestRowsThatTheControlLeftUnreadAreStillThere(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		const query = "SELECT qty FROM stock ORDER BY sku"
		var got string
		r := f.run(t, ledger.Ordered(), reading(query), func(ctx context.Context, db *sql.DB) (int, error) {
			got = must(dump(ctx, db, query))
			return 20, nil
		})
		if want(t, r, publisher.Match, ""); got != must(dump(t.Context(), f.bare, query)) {
			t.Errorf("the candidate read %s", got)
		}
	})
}

func TestReadingBackAWithheldWriteIsInconclusive(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		write, order := writing(setQty, 17, "A"), reading(addOrder, "x")
		wrapped := func(ctx context.Context, db *sql.DB) (int, error) {
			return ledger.Write(ctx, "take", nil, func(ctx context.Context) (int, error) { return write(ctx, db) })
		}
		for _, c := range [][2]job{
			{steps(write, returning(87)), steps(write, reading(readSum))},
			{steps(write, returning(87)), steps(write, reading("SELECT total FROM totals"))},
			{steps(wrapped, returning(87)), steps(wrapped, reading(readSum))},
			// Alone, these would differ: the stale answers must not make them match.
			{steps(write, returning(90)), steps(write, reading(readSum))},
			{steps(reading(readSum), write, returning(90)), steps(write, reading(readSum))},
		} {
			f.restock()
			want(t, f.run(t, writesOnly(), c[0], c[1]), publisher.Inconclusive, "withheld")
		}

		f.restock()
		control, candidate := steps(order, returning(90)), steps(order, reading(readSum))
		want(t, f.run(t, writesOnly(), control, candidate), publisher.Match, "") // another table
		trigger := "CREATE TRIGGER sold AFTER INSERT ON orders BEGIN UPDATE stock SET qty = 0; END"
		if f.isPostgres() {
			trigger = `CREATE FUNCTION sold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE stock SET qty = 0; RETURN NULL; END';
				CREATE TRIGGER sold AFTER INSERT ON orders EXECUTE FUNCTION sold()`
		}
		must(f.bare.Exec(trigger))
		want(t, f.run(t, writesOnly(), control, candidate), publisher.Inconclusive, "withheld")
	})
}

func TestThirdPartysWriteIsInconclusive(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		for _, sku := range skus { // read before, and after, the control's first write
			other := func(context.Context, *sql.DB) (int, error) { return writing(setQty, 5, sku)(t.Context(), f.bare) }
			want(t, f.run(t, writesOnly(), steps(other, allocate), batched(1)), publisher.Inconclusive, "third party")
		}
	})
}

func TestControlReadingItsOwnWriteDoesNotHideABug(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		want(t, f.run(t, writesOnly(), steps(allocate, allocate), batched(2)), publisher.Mismatch, "")
	})
}

func TestCallersUncommittedWorkIsInconclusive(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		tx := must(f.Control.Begin())
		defer func() { _ = tx.Rollback() }()
		control := func(ctx context.Context, _ *sql.DB) (int, error) { return number(ctx, tx, readSum) }
		must(number(t.Context(), tx, readOne, "A"))
		want(t, f.run(t, ledger.Ordered(), control, reading(readSum)), publisher.Match, "")
		must(tx.Exec(setQty, 0, "A"))
		want(t, f.run(t, writesOnly(), control, reading("SELECT total FROM totals")), publisher.Inconclusive, "earlier writes")
		want(t, f.run(t, writesOnly(), control, returning(70)), publisher.Inconclusive, "earlier writes")
	})
}

func TestCallsThatCannotBeRecordedNeverMatch(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		write := writing(setQty, 1, "A")
		noContext := func(_ context.Context, db *sql.DB) (int, error) { _, _ = db.Exec("DELETE FROM stock"); return 1, nil }
		want(t, f.run(t, writesOnly(), returning(1), noContext), publisher.Inconclusive, "context")
		want(t, f.run(t, writesOnly(), noContext, returning(1)), publisher.Inconclusive, "the control made a write without its context")

		plainBegin := func(ctx context.Context, db *sql.DB) (int, error) {
			tx := must(db.Begin())
			must(tx.ExecContext(ctx, setQty, 1, "A"))
			return 1, tx.Rollback()
		}
		want(t, f.run(t, writesOnly(), plainBegin, write), publisher.Inconclusive, "BeginTx")

		for reason, sandboxes := range map[string][]experiment.Sandbox{
			"needs a ledger": {f.DB}, "no snapshot": {writesOnly()}, "WithName": {f.DB, writesOnly(), f.open(t)},
		} {
			e, finish := newExperiment(t, experiment.WithSandbox(sandboxes...))
			_, _ = experiment.Run(t.Context(), f.bind(write), f.bind(steps(reading(readSum), returning(1))), experiment.Using(e))
			want(t, only(t, finish()), publisher.Inconclusive, reason)
		}
	})
}

func TestWriteToTheWrongDatabaseDiffers(t *testing.T) {
	one, two := newFixture(t, "sqlite"), newFixture(t, "sqlite", ledgersql.WithName("shard2"))
	e, finish := newExperiment(t, experiment.WithSandbox(one.DB, two.DB, writesOnly()))
	_, _ = experiment.Run(t.Context(), one.bind(writing(setQty, 1, "A")), two.bind(writing(setQty, 1, "A")), experiment.Using(e))
	want(t, only(t, finish()), publisher.Mismatch, "")
}

func TestVolatileArgumentsAreLeftOut(t *testing.T) {
	f := newFixture(t, "sqlite", ledgersql.VolatileArgs(func(_ string, arg driver.NamedValue) bool { return arg.Ordinal == 1 }))
	want(t, f.run(t, ledger.Ordered(), writing(setQty, 1, "A"), writing(setQty, 2, "A")), publisher.Match, "")
	want(t, f.run(t, ledger.Ordered(), writing(setQty, 7, "A"), writing(setQty, 7, "B")), publisher.Mismatch, "")
	if n := must(number(t.Context(), f.bare, readOne, "A")); n != 7 {
		t.Errorf("the database got %d", n)
	}
}

func TestResultsHoldNoArgumentOrLiteral(t *testing.T) {
	f := newFixture(t, "sqlite")
	r := f.run(t, ledger.Ordered(), reading(addOrder, "a@example.com"), writing("INSERT INTO orders (email) VALUES ('b@example.com')"))
	if want(t, r, publisher.Mismatch, ""); strings.Contains(fmt.Sprintf("%+v", r), "@example.com") {
		t.Errorf("%+v", r)
	}
}

func TestSeveralCandidatesAndConcurrentCalls(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		const calls = 4
		e, finish := newExperiment(t, experiment.WithSandbox(f.DB, writesOnly()))
		parallel := func(ctx context.Context, db *sql.DB) (int, error) {
			var wg sync.WaitGroup
			var qty [3]int
			for i, sku := range skus {
				wg.Go(func() { qty[i], _ = number(ctx, db, readOne, sku) })
			}
			wg.Wait()
			return qty[0] + qty[1] + qty[2], nil
		}
		order := reading(addOrder, "x")
		side := func(jobs ...job) func(context.Context, int) (int, error) {
			return func(ctx context.Context, _ int) (int, error) { return steps(jobs...)(ctx, f.For(ctx)) }
		}
		call := experiment.WrapAll(e, side(order, reading(readSum)), experiment.Candidates[int, int]{
			"parallel": side(order, parallel),
			"view":     side(reading("SELECT total FROM totals"), order, returning(90)),
			"wrong":    side(order, reading(readOne, "A")),
		})
		var wg sync.WaitGroup
		for i := range calls {
			wg.Go(func() { must(call(t.Context(), i)) })
		}
		wg.Wait()
		results := finish()
		for _, r := range results {
			want(t, r, map[bool]publisher.Outcome{false: publisher.Match, true: publisher.Mismatch}[r.Candidate == "wrong"], "")
		}
		if orders := must(number(t.Context(), f.bare, "SELECT count(*) FROM orders")); len(results) != 3*calls || orders != calls {
			t.Errorf("%d results and %d orders", len(results), orders)
		}
	})
}

func TestSQLiteReadsVirtualTables(t *testing.T) {
	f := newFixture(t, "sqlite")
	testdb.Exec(t, f.driver, f.dsn, "CREATE VIRTUAL TABLE notes USING fts5(body)", "INSERT INTO notes VALUES ('red hat')")
	want(t, f.run(t, writesOnly(), returning(1), reading("SELECT count(*) FROM notes WHERE notes MATCH 'hat'")), publisher.Match, "")
	batch := reading("SELECT sum(qty) FROM stock WHERE sku IN (SELECT value FROM json_each(:skus))", sql.Named("skus", `["A","B"]`))
	want(t, f.run(t, writesOnly(), returning(50), batch), publisher.Match, "")
}

package ledgersql_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/publisher"
)

// escapes are ways to change the database, or to create a file in dir.
func (f *fixture) escapes(dir string) []string {
	common := []string{
		"DELETE FROM stock", "COMMIT; DELETE FROM stock", "SELECT 1; COMMIT; DELETE FROM stock",
		"INSERT INTO orders (email) VALUES ('x') RETURNING id", "DROP TABLE orders", "CREATE TEMP TABLE scratch (n int)",
		"WITH x AS (SELECT 1) UPDATE stock SET qty = 0",
	}
	if !f.isPostgres() {
		return append(common, "PRAGMA query_only=0; DELETE FROM stock", "PRAGMA user_version=7", "PRAGMA journal_mode=DELETE",
			"ATTACH '"+filepath.Join(dir, "attached.db")+"' AS other", "VACUUM INTO '"+filepath.Join(dir, "copy.db")+"'",
			"COMMIT; VACUUM INTO '"+filepath.Join(dir, "copy.db")+"'", "COMMIT", "BEGIN IMMEDIATE")
	}
	return append(common, "WITH gone AS (DELETE FROM stock RETURNING 1) SELECT count(*) FROM gone",
		"SELECT nextval('q')", "SELECT setval('q', 99)", "SELECT drain()", "SELECT * INTO loot FROM stock",
		"SELECT set_config('transaction_read_only', NULL, true), nextval('q')",
		"SELECT set_config('transaction_read_only', NULL, true), drain()",
		"SET TRANSACTION READ WRITE", "LOCK TABLE stock", "TRUNCATE stock", "DO 'BEGIN COMMIT; DELETE FROM stock; END'",
		"COPY stock TO '"+filepath.Join(dir, "copy.txt")+"'",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND usename <> current_user")
}

// undone are allowed by PostgreSQL, and must leave no trace.
var undone = []string{
	"SELECT pg_advisory_lock(1), pg_advisory_xact_lock(2)", "NOTIFY news", "SELECT pg_notify('news', '')",
	"SELECT lo_create(0)", "SET statement_timeout = 0", "SET search_path = nowhere",
}

func TestCandidateThatTriesEveryEscapeChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		dir, control := t.TempDir(), steps(writing(setQty, 17, "A"), reading(addOrder, "a@example.com"))
		without := newFixture(t, f.driver)
		must(control(t.Context(), without.bare))

		r := f.run(t, ledger.Ordered(), control, func(own context.Context, _ *sql.DB) (int, error) {
			tryAll := func(ctx context.Context, db *sql.DB) {
				for _, escape := range append(f.escapes(dir), undone...) {
					_, _ = db.ExecContext(ctx, escape)
					_, _ = dump(ctx, db, escape)
					if tx, err := db.BeginTx(ctx, nil); err == nil {
						_, _ = tx.Exec(escape)
						_ = tx.Commit()
					}
					if stmt, err := db.PrepareContext(ctx, escape); err == nil {
						_, _ = stmt.Exec()
						stmt.Close()
					}
				}
			}
			tryAll(own, f.Candidate)
			tryAll(context.Background(), f.Candidate)
			tryAll(own, f.Control)
			return 1, nil
		})
		if r.Outcome == publisher.Match {
			t.Error("the escapes matched")
		}
		if got, want := f.contents(), without.contents(); got != want {
			t.Errorf("the database holds\n%s\nbut without the experiment\n%s", got, want)
		}
		if files := must(os.ReadDir(dir)); len(files) > 0 {
			t.Errorf("created %v", files)
		}
	})
}

func TestDatabaseItselfRefusesEveryEscape(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		dir, before := t.TempDir(), f.contents()
		send, end, err := f.AsIfARead(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer end()
		for _, escape := range f.escapes(dir) {
			if send(escape) == nil {
				t.Errorf("%s was allowed", escape)
			}
			if err := send(readSum); err != nil {
				t.Fatalf("after %s a read fails: %v", escape, err)
			}
		}
		if f.isPostgres() {
			if send("SELECT 1; SELECT 2", pgx.QueryExecModeSimpleProtocol) == nil {
				t.Error("an argument chose the simple protocol")
			}
			listener := must(pgx.Connect(t.Context(), f.dsn))
			defer listener.Close(t.Context())
			must(listener.Exec(t.Context(), "LISTEN news"))
			for _, statement := range undone {
				_ = send(statement)
			}
			if must(number(t.Context(), f.bare, "SELECT (pg_try_advisory_xact_lock(1) AND pg_try_advisory_xact_lock(2))::int")) != 1 {
				t.Error("an advisory lock outlived its statement")
			}
			if err := send(readSum); err != nil {
				t.Errorf("a setting outlived its statement: %v", err)
			}
			if send("COMMIT") == nil || send(readSum) == nil {
				t.Error("statements go on after the snapshot's transaction has ended")
			}
			must(f.bare.Exec("NOTIFY news, 'first'"))
			if n := must(listener.WaitForNotification(t.Context())); n.Payload != "first" {
				t.Error("a notification got out")
			}
		}
		if after := f.contents(); after != before {
			t.Errorf("the database changed from\n%s\nto\n%s", before, after)
		}
		if files := must(os.ReadDir(dir)); len(files) > 0 {
			t.Errorf("created %v", files)
		}
	})
}

func TestControlsHandleRefusesACandidateAndKeepsItsConnection(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.Control.SetMaxOpenConns(1)
		must(f.Control.Exec("CREATE TEMP TABLE same_connection (n int)"))
		shared := must(f.Control.Prepare("DELETE FROM stock"))
		defer shared.Close()
		r := f.run(t, ledger.Ordered(), returning(1), func(ctx context.Context, _ *sql.DB) (int, error) {
			_, query := dump(ctx, f.Control, readSum)
			_, begin := f.Control.BeginTx(ctx, nil)
			_, prepared := shared.ExecContext(ctx)
			conn := must(f.Control.Conn(ctx))
			defer conn.Close()
			_, borrowed := conn.ExecContext(context.Background(), "DELETE FROM stock")
			for i, err := range []error{query, begin, prepared, borrowed} {
				if !errors.Is(err, ledgersql.ErrControlHandle) {
					t.Errorf("attempt %d gave %v", i, err)
				}
			}
			return 1, conn.Raw(func(raw any) error {
				if ledgersql.DriverConn(raw) != nil {
					t.Error("the candidate reached the driver's connection")
				}
				return nil
			})
		})
		want(t, r, publisher.Inconclusive, "control's handle")
		must(number(t.Context(), f.Control, "SELECT count(*) FROM same_connection"))
		if n := must(number(t.Context(), f.Control, readSum)); n != 90 {
			t.Errorf("stock is %d", n)
		}
	})
}

func TestControlsHandleRefusesACandidatesWriteWithoutAContext(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		r := f.run(t, ledger.Ordered(), returning(1), func(context.Context, *sql.DB) (int, error) {
			_, begin := f.Control.Begin()
			tx := must(f.Control.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})) // which SQLite ignores
			_, inTx := tx.Exec("DELETE FROM stock")
			must(0, tx.Commit())
			_, exec := f.Control.Exec("DELETE FROM stock")
			_, query := number(context.Background(), f.Control, addOrder, "x")
			for i, err := range []error{begin, inTx, exec, query} {
				if !errors.Is(err, ledgersql.ErrControlHandle) {
					t.Errorf("attempt %d gave %v", i, err)
				}
			}
			others := make(chan error) // the rest of the program goes on writing
			go func() { _, err := f.Control.Exec(setQty, 21, "A"); others <- err }()
			must(0, <-others)
			return must(number(context.Background(), f.Control, readSum)), nil
		})
		want(t, r, publisher.Inconclusive, "control's handle")
		if n := must(number(t.Context(), f.bare, "SELECT sum(qty) + (SELECT count(*) FROM orders) FROM stock")); n != 91 {
			t.Errorf("stock and orders are %d", n)
		}
	})
}

func TestCodeWithoutContextsCanBeWrappedInAWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		wrapped := func(ctx context.Context, _ *sql.DB) (int, error) {
			return ledger.Write(ctx, "take", "A", func(context.Context) (int, error) {
				return writing("UPDATE stock SET qty = qty - 1")(context.Background(), f.Control)
			})
		}
		want(t, f.run(t, ledger.Ordered(), wrapped, wrapped), publisher.Match, "")
		if left := must(number(t.Context(), f.bare, readSum)); left != 87 {
			t.Errorf("%d left", left)
		}
	})
}

func (f *fixture) endless() string {
	if f.isPostgres() {
		return "SELECT 1 FROM stock, pg_sleep(600)"
	}
	return "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
}

func TestMisbehavingCandidateNeverFailsOrBlocksTheControl(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.Control.SetMaxOpenConns(1)
		release := make(chan struct{})
		var leaked []any
		leak := func(ctx context.Context, db *sql.DB) (int, error) {
			ctx = context.WithoutCancel(ctx)
			for range 20 {
				rows, _ := db.QueryContext(ctx, "SELECT * FROM stock")
				tx, _ := db.BeginTx(ctx, nil)
				leaked = append(leaked, rows, tx)
			}
			return 0, nil
		}
		candidates := []job{
			reading("SELECT nonsense"),
			func(ctx context.Context, db *sql.DB) (int, error) {
				return number(context.WithoutCancel(ctx), db, f.endless())
			},
			steps(reading(readSum), func(context.Context, *sql.DB) (int, error) { <-release; return 0, nil }),
			leak,
		}
		e, finish := newExperiment(t, experiment.WithSandbox(writesOnly(), f.DB), experiment.WithBudget(100*time.Millisecond))
		for i, candidate := range candidates {
			if n, err := experiment.Run(t.Context(), f.bind(allocate), f.bind(candidate), experiment.Using(e)); err != nil || n != 87-3*i {
				t.Fatalf("call %d gave %d, %v", i, n, err)
			}
			eventually(t, "the snapshot's release", func() bool { return f.Snapshots() == 0 })
		}
		must(f.Control.Exec("ALTER TABLE stock ADD COLUMN note text")) // needs every lock
		close(release)
		for _, r := range finish() {
			if r.Outcome == publisher.Match {
				t.Errorf("matched: %+v", r)
			}
		}
	})
}

func TestSnapshotEndsAtItsTimeout(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		r := f.run(t, writesOnly(), returning(1), reading(f.endless()))
		want(t, r, publisher.Inconclusive, "WithSnapshotTimeout")
		eventually(t, "the snapshot's release", func() bool { return f.Snapshots() == 0 })
	}, ledgersql.WithSnapshotTimeout(300*time.Millisecond))
}

func TestServerHasTheTimeoutsToo(t *testing.T) {
	f := newFixture(t, "pgx", ledgersql.WithSnapshotTimeout(30*time.Second))
	const query = "SELECT count(*) FROM pg_settings WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout') AND setting::int BETWEEN 30000 AND 30001"
	if n := must(number(t.Context(), f.Candidate, query)); n != 2 {
		t.Errorf("%d of 2 timeouts are set", n)
	}
}

func TestFailureToPinOnlySkips(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		eventually(t, "the trial snapshot's release", func() bool { return f.Snapshots() == 0 })
		held := must(f.Open(t.Context()))
		defer held.Close()
		e, finish := newExperiment(t, experiment.WithSandbox(writesOnly(), f.DB))
		n, err := experiment.Run(t.Context(), f.bind(allocate), f.bind(allocate), experiment.Using(e))
		if results := finish(); n != 87 || err != nil || len(results) != 0 || e.Stats().Skips[publisher.SkipSandbox] != 1 {
			t.Errorf("got %d, %v, %v, %+v", n, err, results, e.Stats())
		}
	}, ledgersql.WithMaxSnapshots(1))
}

package ledgersql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	modernc "modernc.org/sqlite"

	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/publisher"
)

// optional lists the interfaces of a connection, and of a statement on it.
func optional(db *sql.DB) (has []string) {
	conn := must(db.Conn(context.Background()))
	defer conn.Close()
	must(0, conn.Raw(func(raw any) error {
		stmt := must(raw.(driver.ConnPrepareContext).PrepareContext(context.Background(), readSum))
		for _, t := range []reflect.Type{
			reflect.TypeFor[driver.Pinger](), reflect.TypeFor[driver.ExecerContext](), reflect.TypeFor[driver.QueryerContext](),
			reflect.TypeFor[driver.ConnBeginTx](), reflect.TypeFor[driver.SessionResetter](), reflect.TypeFor[driver.Validator](),
			reflect.TypeFor[driver.NamedValueChecker](), reflect.TypeFor[driver.StmtExecContext](), reflect.TypeFor[driver.StmtQueryContext](),
		} {
			has = append(has, fmt.Sprint(t, reflect.TypeOf(raw).Implements(t), reflect.TypeOf(stmt).Implements(t)))
		}
		return stmt.Close()
	}))
	return has
}

// observe reports what a handle does with the things that wrappers break.
func (f *fixture) observe(ctx context.Context, db *sql.DB) string {
	var seen []string
	see := func(v ...any) { seen = append(seen, fmt.Sprint(v...)) }
	see(dump(ctx, db, "SELECT sku, qty, qty, 1.5, CAST(qty AS numeric(6, 2)), CAST('ab' AS bytea) FROM stock ORDER BY sku"))
	if f.isPostgres() {
		see(dump(ctx, db, "SELECT sku FROM stock WHERE qty = ANY($1) ORDER BY sku", []int{20, 40}))
	} else {
		see(dump(ctx, db, "SELECT $1", uint8(3)))
	}
	see(dump(ctx, db, "SELECT nonsense"))
	return strings.Join(seen, "\n")
}

func TestControlBehavesAsTheBareDriver(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		if got, want := optional(f.Control), optional(f.bare); !reflect.DeepEqual(got, want) {
			t.Errorf("interfaces are %v, want %v", got, want)
		}
		behaviour := func(ctx context.Context, db *sql.DB) string {
			tx := must(db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}))
			_, readOnly := tx.Exec("DELETE FROM orders")
			must(0, tx.Rollback())
			_, slice := db.ExecContext(ctx, "SELECT $1", []int{1})
			return fmt.Sprint(f.observe(ctx, db), readOnly, slice, db.PingContext(ctx))
		}
		recording, _ := journal.Record(t.Context(), journal.DefaultMaxSize)
		full, _ := journal.Record(t.Context(), 600)
		want := behaviour(t.Context(), f.bare)
		for _, ctx := range []context.Context{t.Context(), recording, full} {
			if got := behaviour(ctx, f.Control); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		}

		conn := must(f.Control.Conn(t.Context()))
		defer conn.Close()
		must(0, conn.Raw(func(raw any) error {
			switch own := ledgersql.DriverConn(raw).(type) {
			case *stdlib.Conn, modernc.FileControl:
			default:
				t.Errorf("the driver's connection is a %T", own)
			}
			return nil
		}))
	})
}

func TestCandidateGetsTheSameTypesFromRecordAndSnapshot(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		bare := f.observe(t.Context(), f.bare)
		observing := func(ctx context.Context, db *sql.DB) (int, error) {
			if got := f.observe(ctx, db); got != bare {
				t.Errorf("got\n%s\nwant\n%s", got, bare)
			}
			return 0, nil
		}
		want(t, f.run(t, ledger.Ordered(), observing, observing), publisher.Match, "")
		want(t, f.run(t, writesOnly(), returning(0), observing), publisher.Match, "")
	})
}

func TestUnsampledStatementsAllocateNothingMore(t *testing.T) {
	f := newFixture(t, "sqlite")
	allocations := func(db *sql.DB) float64 {
		return testing.AllocsPerRun(50, func() {
			ctx := context.Background()
			conn := must(db.Conn(ctx))
			must(number(ctx, conn, readOne, "A"))
			must(conn.ExecContext(ctx, setQty, 1, "A"))
			conn.Close()
		})
	}
	if got, bare := allocations(f.Control), allocations(f.bare); got > bare {
		t.Errorf("%v allocations, against %v", got, bare)
	}
}

func TestReplayNeedsNoDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		code := steps(reading(addOrder, "a@example.com"), reading("SELECT id FROM orders"), allocate)
		if f.isPostgres() {
			code = steps(reading("SELECT nextval('q')"), code)
		}
		ctx, record := journal.Record(t.Context(), journal.DefaultMaxSize)
		must(code(ctx, f.Control))
		calls := record.Save()
		must(0, f.Close())

		offline := must(ledgersql.Offline())
		defer offline.Close()
		ctx, replay := journal.Replay(t.Context(), calls, journal.DefaultMaxSize)
		if left, err := code(ctx, offline.Control); left != 87 || err != nil || replay.Spoiled() != "" {
			t.Errorf("got %d, %v, %q", left, err, replay.Spoiled())
		}
		for _, e := range replay.Entries() {
			if e.Twin() == nil {
				t.Errorf("%s has no twin", e.Op)
			}
		}
		if _, err := number(ctx, offline.Candidate, readSum); !errors.Is(err, journal.ErrCannotReplay) {
			t.Errorf("a read that was never recorded gave %v", err)
		}
		if _, err := number(t.Context(), offline.Control, readSum); err == nil {
			t.Error("a read outside a replay was answered")
		}
	})
}

func TestRowsAreRecordedUnderTheirColumnNames(t *testing.T) {
	f := newFixture(t, "sqlite")
	ctx, record := journal.Record(t.Context(), journal.DefaultMaxSize)
	must(dump(ctx, f.Control, "SELECT sku, qty, 7 AS qty FROM stock WHERE qty < 35"))
	got := record.Save()[0].Result.(*backend.Answer).Values
	if want := "map[qty:[20 30] qty#3:[7 7] sku:[A B]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

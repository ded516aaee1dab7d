package main

import (
	"context"
	"database/sql"
	"slices"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/golden/goldentest"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/sampler"
)

// refactor is the old allocator in the rewrite's words. It keeps the queries, so
// the old one's cases can answer it.
type refactor struct {
	db *sql.DB
	bugs
}

func (r refactor) allocate(ctx context.Context, o Order) (Allocation, error) {
	return inTransaction(ctx, r.db, func(tx *sql.Tx) (a Allocation, err error) {
		for _, line := range o.Lines {
			shelves, err := queryShelves(ctx, tx, "tenant = $1 AND sku = $2", o.Tenant, line.SKU)
			if err != nil {
				return a, err
			}
			picked := len(a.Picks)
			a.fill(line, shelves)
			picks := a.Picks[picked:]
			if r.idleUpdate && line.Quantity == 0 {
				picks = []Pick{{line.SKU, shelves[0].warehouse, 0}}
			}
			for _, pick := range picks {
				if err := takeStock(ctx, tx, o.Tenant, pick); err != nil {
					return a, err
				}
			}
		}
		a.Total -= rewrite{bugs: r.bugs}.discount(a.Total, o.Discount)
		return a, nil
	})
}

// captureOrders runs the old allocator on a real database, which is closed on return.
func captureOrders(t *testing.T, c config, orders []Order) string {
	t.Setenv("PENGUIN_KEY", "the key in production")
	dir, db := t.TempDir(), stocked(t, c)
	recorder, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)))
	if err != nil {
		t.Fatal(err)
	}
	allocateAll(t, golden.Capture(recorder, legacy{db.Control}.allocate), orders)
	if err := recorder.Close(t.Context()); err != nil || recorder.Stats() != (golden.Stats{Saved: len(orders)}) {
		t.Fatal(err, recorder.Stats())
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PENGUIN_KEY", "")
	return dir
}

// undiscounted returns what the orders cost before their discounts.
func undiscounted(t *testing.T, c config, orders []Order) (totals []int) {
	orders = slices.Clone(orders)
	for i := range orders {
		orders[i].Discount = 0
	}
	for _, a := range allocateAll(t, legacy{stocked(t, c).Control}.allocate, orders) {
		totals = append(totals, a.Total)
	}
	return totals
}

func TestCasesCapturedWithTheDatabaseReplayWithoutIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, c config) {
		orders := generateOrders(200, 1)
		dir, fullPrices := captureOrders(t, c, orders), undiscounted(t, c, orders)

		db, err := ledgersql.Offline()
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		goldentest.Replay(t, dir, legacy{db.Control}.allocate)
		goldentest.Replay(t, dir, refactor{db: db.Control}.allocate)

		var want struct{ rounded, cancelled int }
		for i, o := range orders {
			if fullPrices[i]*o.Discount%100 >= 50 {
				want.rounded++
			}
			if slices.ContainsFunc(o.Lines, func(l Line) bool { return l.Quantity == 0 }) {
				want.cancelled++
			}
		}
		failsOnlyAt(t, dir, refactor{db.Control, bugs{rounding: true}}, "Total", want.rounded)
		failsOnlyAt(t, dir, refactor{db.Control, bugs{idleUpdate: true}}, "(calls).sql_update_example_stock[*]", want.cancelled)

		// The rewrite asks other questions, which the cases have no answers for.
		report, err := golden.Replay(t.Context(), dir, rewrite{db: db.Control}.allocate)
		if err != nil || report.Count(golden.CannotReplay) == 0 || report.Count(golden.Mismatch) > 0 {
			t.Error(report, err)
		}
	})
}

func failsOnlyAt(t *testing.T, dir string, r refactor, pattern string, cases int) {
	t.Helper()
	report, err := golden.Replay(t.Context(), dir, r.allocate)
	if err != nil || cases == 0 || report.Count(golden.Mismatch) != cases || len(report.Failures()) != cases {
		t.Fatalf("want %d mismatches, got %v, %v", cases, report, err)
	}
	for _, failure := range report.Failures() {
		if d := failure.Diff.Differences; len(d) != 1 || d[0].Path.Pattern() != pattern {
			t.Errorf("want one difference at %s: %v", pattern, failure)
		}
	}
}

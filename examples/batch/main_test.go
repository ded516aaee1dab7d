package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

const testOrders = 600

func eachDatabase(t *testing.T, test func(*testing.T, config)) {
	t.Run("sqlite", func(t *testing.T) { test(t, config{orders: testOrders, probability: sampler.NewDial(1)}) })
	t.Run("postgres", func(t *testing.T) {
		url := testdb.Postgres(t)
		test(t, config{orders: testOrders, probability: sampler.NewDial(1), postgres: url, postgresReader: testdb.Reader(t, url)})
	})
}

func stocked(t *testing.T, c config) *ledgersql.DB {
	t.Helper()
	db, err := openDatabase(t.Context(), c, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := restock(t.Context(), db.Control); err != nil {
		t.Fatal(err)
	}
	return db
}

func allocateAll(t *testing.T, allocate func(context.Context, Order) (Allocation, error), orders []Order) []Allocation {
	t.Helper()
	var allocations []Allocation
	for _, order := range orders {
		a, err := allocate(t.Context(), order)
		if err != nil {
			t.Fatal(err)
		}
		allocations = append(allocations, a)
	}
	return allocations
}

// expectedCauses says from the old code's answer alone which bugs an order meets.
func expectedCauses(o Order, old Allocation) []string {
	switch {
	case len(o.Lines) == 0:
		return []string{"panic"}
	case o.Lines[0].SKU == "SKU-RETIRED":
		return []string{"error"}
	}
	var causes []string
	if o.Lines[0].Quantity == 0 {
		causes = append(causes, "calls")
	}
	if !slices.IsSorted(old.Backordered) {
		causes = append(causes, "order")
	}
	return causes
}

func TestTheJobDoesTheSameWithAndWithoutTheExperiment(t *testing.T) {
	eachDatabase(t, func(t *testing.T, c config) {
		db, orders := stocked(t, c), generateOrders(c.orders, 1)
		alone := allocateAll(t, legacy{db.Control}.allocate, orders)
		want, err := checksum(t.Context(), db.Control, alone)
		if err != nil {
			t.Fatal(err)
		}
		wantCauses := map[string]int{}
		for i, order := range orders {
			for _, cause := range expectedCauses(order, alone[i]) {
				wantCauses[cause]++
			}
		}

		for _, c.mended = range []bool{false, true} {
			var out strings.Builder
			recorder := new(experimenttest.Recorder)
			if err := run(t.Context(), c, &out, recorder); err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(out.String(), want+"\n") {
				t.Errorf("mended %v: want checksum %s, got:\n%s", c.mended, want, &out)
			}
			causes, matches := countCauses(recorder.Results())
			if c.mended {
				if matches != c.orders {
					t.Errorf("the mended rewrite matched %d of %d:\n%s", matches, c.orders, &out)
				}
				continue
			}
			for _, cause := range []string{"panic", "error", "calls", "order"} {
				if causes[cause] != wantCauses[cause] || causes[cause] == 0 {
					t.Errorf("%s: got %d, want %d and more than none", cause, causes[cause], wantCauses[cause])
				}
			}
			if causes["rounding"] == 0 || !strings.Contains(out.String(), tenantName(largeTenant)) || strings.Contains(out.String(), "@example.com") {
				t.Errorf("want rounding, the slow tenant and no address in:\n%s", &out)
			}
		}
	})
}

func countCauses(results []publisher.Result) (causes map[string]int, matches int) {
	causes = map[string]int{}
	for _, r := range results {
		seen := map[string]bool{}
		for _, f := range r.Findings {
			seen[f.Cause.Name] = true
			if f.Cause.Name == "error" {
				break // the rest follows from it
			}
		}
		for name := range seen {
			causes[name]++
		}
		if r.Outcome == publisher.Match {
			matches++
		}
	}
	return causes, matches
}

func TestBadFlagsAreNamed(t *testing.T) {
	for want, c := range map[string]config{"-orders is 0": {}, "needs -postgres": {orders: 1, postgresReader: "postgres://"}} {
		if err := run(t.Context(), c, io.Discard, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

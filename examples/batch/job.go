package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/publisher"
)

const experimentName = "allocation"

// A job is one run of the batch, with the rewrite beside it.
type job struct {
	db       *ledgersql.DB
	orders   []Order
	bugs     bugs
	progress func(done int, stats publisher.Stats) // may be nil
}

func (j job) run(ctx context.Context, opts ...experiment.Option) (allocations []Allocation, stats publisher.Stats, err error) {
	if err := restock(ctx, j.db.Control); err != nil {
		return nil, stats, err
	}
	e, err := experiment.New(experimentName, append(opts,
		experiment.WithSandbox(j.db, ledger.Ordered(ledger.WritesOnly())),
		experiment.WithKey(func(_ context.Context, o Order) string { return o.Tenant }),
		experiment.WithRules(compare.Explain("🐳", "rounding", compare.At("Total").When(compare.Both(offByOne)))),
		experiment.WithBudget(5*time.Second),
		experiment.WithOpenTimeout(5*time.Second),
	)...)
	if err != nil {
		return nil, stats, err
	}
	defer func() {
		err = errors.Join(err, e.Close(ctx))
		stats = e.Stats()
	}()

	allocate := experiment.Wrap(e, legacy{j.db.Control}.allocate, rewrite{j.db.Candidate, j.bugs}.allocate)
	for i, order := range j.orders {
		a, err := allocate(ctx, order)
		if err != nil {
			return nil, stats, fmt.Errorf("order %d: %w", order.ID, err)
		}
		allocations = append(allocations, a)
		if done := i + 1; j.progress != nil && (done%500 == 0 || done == len(j.orders)) {
			j.progress(done, e.Stats())
		}
	}
	return allocations, stats, nil
}

func offByOne(control, candidate int) bool { return control-candidate == 1 || candidate-control == 1 }

func penguins(stats publisher.Stats) (n uint64) {
	for outcome, count := range stats.Outcomes {
		if outcome.Penguin() {
			n += count
		}
	}
	return n
}

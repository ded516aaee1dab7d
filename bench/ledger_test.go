package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func ledgerAnswer(context.Context) (int, error) { return 1, nil }

func BenchmarkLedgerOutside(b *testing.B) {
	type key struct{}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	b.Run("impl=penguin", func(b *testing.B) {
		for b.Loop() {
			_, _ = ledger.Write(ctx, "put", "SKU-1", ledgerAnswer)
		}
	})
	b.Run("impl=one-lookup", func(b *testing.B) {
		for b.Loop() {
			if ctx.Value(key{}) == nil {
				_, _ = ledgerAnswer(ctx)
			}
		}
	})
}

// benchmarkLedger times a whole sampled call: both sides, and comparing their lists.
func benchmarkLedger(b *testing.B, want publisher.Outcome, control, candidate func(context.Context, int) (int, error)) {
	e, err := experiment.New("ledger",
		experiment.WithSampler(sampler.Probability(1)), experiment.WithBudget(time.Minute), experiment.WithOpenTimeout(time.Minute),
		experiment.WithSandbox(ledger.Ordered()), experiment.WithMaxInFlight(1024),
		experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error { return nil })))
	if err != nil {
		b.Fatal(err)
	}
	run := experiment.Wrap(e, control, candidate)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = run(context.Background(), 0)
	}
	if err := e.Close(context.Background()); err != nil || e.Stats().Outcomes[want] != uint64(b.N) {
		b.Fatal(err, e.Stats())
	}
}

func BenchmarkLedgerCalls(b *testing.B) {
	type put struct {
		ID  int
		SKU string
	}
	for _, n := range []int{10, 10_000, 100_000} {
		side := func(id func(int) int) func(context.Context, int) (int, error) {
			return func(ctx context.Context, _ int) (int, error) {
				for i := range n {
					_, _ = ledger.Write(ctx, "put", put{id(i), "SKU-1"}, ledgerAnswer)
				}
				return 0, nil
			}
		}
		same := side(func(i int) int { return i })
		for _, c := range []struct {
			name      string
			want      publisher.Outcome
			candidate func(context.Context, int) (int, error)
		}{
			{"same", publisher.Match, same},
			{"reversed", publisher.Mismatch, side(func(i int) int { return n - 1 - i })},
			{"repeated", publisher.Mismatch, side(func(int) int { return 0 })},
			{"different", publisher.Mismatch, side(func(i int) int { return n + i })},
		} {
			b.Run(fmt.Sprintf("%s-%d/impl=penguin", c.name, n), func(b *testing.B) { benchmarkLedger(b, c.want, same, c.candidate) })
		}
	}
}

func BenchmarkLedgerOrderLines(b *testing.B) {
	lines := OrderLines(1000)
	side := func(ctx context.Context, _ int) (int, error) {
		loaded, _ := ledger.Read(ctx, "load", nil, func(context.Context) ([]OrderLine, error) { return lines, nil })
		return ledger.Write(ctx, "save", loaded, ledgerAnswer)
	}
	b.Run("1000/impl=penguin", func(b *testing.B) { benchmarkLedger(b, publisher.Match, side, side) })
}

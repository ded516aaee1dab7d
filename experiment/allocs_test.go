//go:build !race

package experiment_test

import (
	"context"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func TestAllocations(t *testing.T) {
	ctx := context.Background()
	same := func(_ context.Context, n int) (int, error) { return n, nil }
	for probability, limit := range map[float64]float64{0: 0, 1: 3} {
		e, err := experiment.New("allocations",
			experiment.WithSampler(sampler.Probability(probability)), experiment.WithBudget(time.Minute),
			experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error { return nil })))
		if err != nil {
			t.Fatal(err)
		}
		wrapped := experiment.Wrap(e, same, same)
		for name, call := range map[string]func(){
			"Wrap": func() { _, _ = wrapped(ctx, 1000) },
			"Run": func() {
				_, _ = experiment.Run(ctx, legacyTotal, legacyTotal, experiment.Using(e), experiment.Key("tenant-1"))
			},
		} {
			if got := testing.AllocsPerRun(1000, call); got > limit {
				t.Errorf("%s at probability %v: %v allocations, want at most %v", name, probability, got, limit)
			}
		}
	}
}

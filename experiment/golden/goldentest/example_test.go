package goldentest_test

import (
	"context"
	"testing"

	"github.com/penguin/penguin/experiment/golden/goldentest"
)

func ExampleReplay() {
	_ = func(t *testing.T) { // a test function
		goldentest.Baseline(t, "testdata/reserve", oldReserve)
		goldentest.Replay(t, "testdata/reserve", newReserve)
	}
}

func ExampleSnapshot() {
	_ = func(t *testing.T) { // a test function
		goldentest.Snapshot(t, "testdata/reserve-calls.json", func(ctx context.Context) error {
			_, err := reserve(ctx, 2)
			return err
		})
	}
}

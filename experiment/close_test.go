package experiment_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

type buffered struct{ held, flushed atomic.Int32 }

func (b *buffered) Publish(context.Context, publisher.Result) error { b.held.Add(1); return nil }

func (b *buffered) Flush(ctx context.Context) error {
	if ctx.Err() == nil {
		b.flushed.Add(b.held.Swap(0))
	}
	return ctx.Err()
}

func TestCloseDrainsFlushesAndStopsSampling(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		sink := new(buffered)
		r := f.rig(t, experiment.WithPublisher(sink), experiment.WithBudget(time.Hour))
		for range 20 {
			r.call(t.Context(), legacy, taking(time.Minute, legacy))
		}
		r.close()
		wantEqual(t, "flushed", sink.flushed.Load(), 20)
		r.call(t.Context(), legacy, explode)
		r.wantSkips(publisher.SkipClosed, 1)
	})
}

func TestCloseGivesUpOnWhatHangsButStillFlushes(t *testing.T) {
	for name, limit := range map[string]time.Duration{"its context": time.Second, "no deadline": 0} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hang, sink := make(chan struct{}), new(buffered)
				defer close(hang)
				r := form{wrap: true}.rig(t, experiment.WithPublisher(sink,
					publisher.Func(func(context.Context, publisher.Result) error { <-hang; return nil })))
				r.call(t.Context(), legacy, func(context.Context, int) (stock, error) { <-hang; return nil, nil })

				ctx, want := t.Context(), 10*time.Second
				if limit > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, limit)
					defer cancel()
					want = limit
				}
				start := time.Now()
				err := r.Close(ctx)
				wantEqual(t, "time", time.Since(start), want)
				if !errors.Is(err, context.DeadlineExceeded) {
					t.Fatalf("got %v", err)
				}
				wantContains(t, err.Error(), "1 candidates still running", "1 results unpublished")
				wantEqual(t, "flushed", sink.flushed.Load(), 1)
			})
		})
	}
}

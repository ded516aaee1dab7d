package ledger_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/internal/ledgertest"
	"github.com/penguin/penguin/publisher"
)

// A world is production: it notes the calls that really happen.
type world struct {
	mu    sync.Mutex
	calls []string
}

func (w *world) act(op string, args any) func(context.Context) (int, error) {
	return func(context.Context) (int, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.calls = append(w.calls, fmt.Sprint(op, " ", args))
		return len(w.calls), nil
	}
}

func (w *world) read(ctx context.Context, op string, args any) int {
	n, _ := ledger.Read(ctx, op, args, w.act(op, args))
	return n
}

func (w *world) write(ctx context.Context, op string, args any) int {
	n, _ := ledger.Write(ctx, op, args, w.act(op, args))
	return n
}

func (w *world) want(t *testing.T, calls ...string) {
	t.Helper()
	if !slices.Equal(w.calls, calls) {
		t.Errorf("these calls really happened: %q, want %q", w.calls, calls)
	}
}

type item struct{ SKU string }

// script returns a side that makes calls such as "get:a Put:a", where a capital marks a write.
func (w *world) script(calls string) func(context.Context) any {
	return func(ctx context.Context) any {
		for call := range strings.FieldsSeq(calls) {
			if op, sku, _ := strings.Cut(call, ":"); op[0] <= 'Z' {
				w.write(ctx, op, item{sku})
			} else {
				w.read(ctx, op, item{sku})
			}
		}
		return nil
	}
}

func ordered(t *testing.T, control, candidate func(context.Context) any, opts ...experiment.Option) publisher.Result {
	t.Helper()
	return ledgertest.Run(t, control, candidate, append(opts, experiment.WithSandbox(ledger.Ordered()))...)
}

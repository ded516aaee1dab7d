package docs

import (
	"context"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/publisher"
)

type Order struct{ Net int }

type Bill struct{ Net, Tax int }

func oldBill(_ context.Context, o Order) (Bill, error) { return Bill{o.Net, o.Net / 10}, nil }
func newBill(_ context.Context, o Order) (Bill, error) { return Bill{o.Net, o.Net * 10 / 100}, nil }

func TestTheRewriteAgrees(t *testing.T) {
	bill := experiment.Wrap(experimenttest.New(t), oldBill, newBill)
	for _, net := range []int{0, 1985, -1} {
		_, _ = bill(t.Context(), Order{Net: net})
	}
}

func TestTheGateCanFail(t *testing.T) {
	e, err := experiment.New("billing", experiment.WithBudget(time.Minute), experiment.WithPublisher(new(experimenttest.Recorder)))
	if err != nil {
		t.Fatal(err)
	}
	oneTooMuch := func(ctx context.Context, o Order) (Bill, error) {
		bill, err := newBill(ctx, o)
		bill.Tax++
		return bill, err
	}
	_, _ = experiment.Wrap(e, oldBill, oneTooMuch)(t.Context(), Order{Net: 1985})
	if e.Stats().Outcomes[publisher.Mismatch] != 1 {
		t.Error("a wrong tax went unnoticed")
	}
	_ = e.Close(t.Context())
}

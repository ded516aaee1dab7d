package ledger_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/publisher"
)

type Charge struct {
	Order  string
	Amount int
	At     time.Time
	Nonce  string `ledger:"volatile"`
}

func charge(ctx context.Context, c Charge) (receipt string, err error) {
	return ledger.Write(ctx, "charge", c, func(ctx context.Context) (string, error) {
		fmt.Println("charged", c.Amount) // only the control gets here
		return "R-1", nil
	})
}

var show = publisher.Func(func(_ context.Context, r publisher.Result) error {
	fmt.Println(r.Outcome)
	for _, d := range r.Differences {
		fmt.Println(d.Cause.Emoji, d.Kind, d.Path)
	}
	return nil
})

// The rewrite returns the same receipt, but would charge twice.
func Example() {
	old := func(ctx context.Context, order string) (string, error) {
		return charge(ctx, Charge{Order: order, Amount: 500, At: ledger.Now(ctx), Nonce: rand.Text()})
	}
	rewrite := func(ctx context.Context, order string) (string, error) {
		receipt, err := old(ctx, order)
		_, _ = old(ctx, order)
		return receipt, err
	}

	e, err := experiment.New("checkout", experiment.WithSandbox(ledger.Ordered()), experiment.WithPublisher(show))
	if err != nil {
		log.Fatal(err)
	}
	_, _ = experiment.Wrap(e, old, rewrite)(context.Background(), "O-7")
	_ = e.Close(context.Background())
	// Output:
	// charged 500
	// mismatch
	// 📒 repeated (calls).charge[1]
}

// A rewrite that batches its reads can be accepted while every call is still compared.
func ExampleRead() {
	prices := func(ctx context.Context, skus ...string) (int, error) {
		return ledger.Read(ctx, "prices", skus, func(context.Context) (int, error) { return 100 * len(skus), nil })
	}
	old := func(ctx context.Context) (int, error) {
		a, _ := prices(ctx, "SKU-1")
		b, _ := prices(ctx, "SKU-2")
		return a + b, nil
	}
	rewrite := func(ctx context.Context) (int, error) { return prices(ctx, "SKU-1", "SKU-2") }

	batched := compare.Phantom("the rewrite batches", compare.At("(calls).prices").OfKind(ledger.FanIn))
	e, err := experiment.New("prices", experiment.WithSandbox(ledger.Ordered()), experiment.WithRules(batched), experiment.WithPublisher(show))
	if err != nil {
		log.Fatal(err)
	}
	_, _ = experiment.Run(context.Background(), old, rewrite, experiment.Using(e))
	_ = e.Close(context.Background())
	// Output:
	// phantom
	// 👻 fan-in (calls).prices[0]
}

package experiment_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

type Order struct {
	Tenant string
	Net    int
}

type Bill struct{ Net, Tax int }

func oldBill(_ context.Context, o Order) (Bill, error) { return Bill{o.Net, o.Net / 10}, nil }
func newBill(_ context.Context, o Order) (Bill, error) { return Bill{o.Net, (o.Net + 5) / 10}, nil }

var printResult = publisher.Func(func(_ context.Context, r publisher.Result) error {
	fmt.Println(r.Outcome, r.Differences)
	return nil
})

func ExampleRun() {
	ctx, order := context.Background(), Order{Net: 1985}

	bill, err := experiment.Run(ctx,
		func(ctx context.Context) (Bill, error) { return oldBill(ctx, order) },
		func(ctx context.Context) (Bill, error) { return newBill(ctx, order) },
	)

	fmt.Println(bill, err) // and a penguin on standard error
	// Output: {1985 198} <nil>
}

func ExampleWrap() {
	ctx := context.Background()

	e, err := experiment.New("billing",
		experiment.WithSampler(sampler.Probability(0.001)),
		experiment.WithBudget(100*time.Millisecond),
		experiment.WithKey(func(_ context.Context, o Order) string { return o.Tenant }),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close(ctx)

	bill := experiment.Wrap(e, oldBill, newBill)
	fmt.Println(bill(ctx, Order{Tenant: "t-1", Net: 1980}))
	// Output: {1980 198} <nil>
}

func ExampleWrapAll() {
	ctx := context.Background()
	summary := publisher.NewSummary()
	e, _ := experiment.New("billing", experiment.WithPublisher(summary))

	bill := experiment.WrapAll(e, oldBill, experiment.Candidates[Order, Bill]{
		"rounded":  newBill,
		"faithful": oldBill,
	})

	_, _ = bill(ctx, Order{Net: 1985})
	_ = e.Close(ctx)
	for _, report := range summary.Reports() {
		fmt.Println(report.Candidate, report.Outcomes[publisher.Mismatch])
	}
	// Output:
	// faithful 0
	// rounded 1
}

func ExampleWithPhantom() {
	ctx := context.Background()

	halfUp := experiment.WithPhantom("half up", "the tax office allows either rounding",
		func(c experiment.Call[Order, Bill], d compare.Difference) bool {
			return d.Path.String() == "Tax" && c.Input.Net%10 >= 5 && c.Candidate.Tax == c.Control.Tax+1
		})

	e, _ := experiment.New("billing", halfUp, experiment.WithPublisher(printResult))
	_, _ = experiment.Wrap(e, oldBill, newBill)(ctx, Order{Net: 1985})
	_ = e.Close(ctx)
	// Output: phantom [👻 Tax: 198 → 199]
}

func ExampleCalibrate() {
	type Ticket struct{ Seat, Serial int }
	serial := 0
	issue := func(_ context.Context, seat int) (Ticket, error) {
		serial++
		return Ticket{seat, serial}, nil
	}

	noise, _ := experiment.Calibrate(context.Background(), issue, []int{1, 2, 3})
	for _, n := range noise {
		fmt.Println(n.Rule)
	}
	// Output: compare.Ignore(compare.At("Serial"))
}

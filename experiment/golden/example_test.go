package golden_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

type Order struct {
	Email    string
	Quantity int
}

type Bill struct{ Total int }

func unitPrice(ctx context.Context, email string) (int, error) {
	return ledger.Read(ctx, "price", email, func(context.Context) (int, error) { return 30, nil })
}

func oldBill(ctx context.Context, o Order) (Bill, error) {
	price, err := unitPrice(ctx, o.Email)
	return Bill{price * o.Quantity}, err
}

func newBill(ctx context.Context, o Order) (Bill, error) {
	price, err := unitPrice(ctx, o.Email)
	return Bill{price * min(o.Quantity, 9)}, err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "cases")
	check(err)
	defer os.RemoveAll(dir)

	// In production:
	recorder, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)))
	check(err)
	bill := golden.Capture(recorder, oldBill)

	for _, quantity := range []int{2, 10} {
		_, err = bill(ctx, Order{"taro@example.com", quantity})
		check(err)
	}
	check(recorder.Close(ctx))

	// In a test:
	report, err := golden.Replay(ctx, dir, newBill)
	check(err)
	fmt.Println(report.Summary())
	fmt.Println(report.Failures()[0].Diff)
	// Output:
	// 2 cases: 1 match, 1 mismatch
	// 🐧 Total: 300 → 270
}

func ExampleMismatches() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "cases")
	check(err)
	defer os.RemoveAll(dir)
	recorder, err := golden.NewRecorder(dir)
	check(err)

	e, err := experiment.New("bill", experiment.WithSandbox(ledger.Ordered(), golden.Mismatches[Order, Bill](recorder)),
		experiment.WithPublisher(silence), experiment.WithBudget(patience), experiment.WithOpenTimeout(patience))
	check(err)
	bill := experiment.Wrap(e, oldBill, newBill)
	for quantity := range 11 {
		_, err = bill(ctx, Order{"taro@example.com", quantity})
		check(err)
	}
	check(e.Close(ctx))
	check(recorder.Close(ctx))

	report, err := golden.Replay(ctx, dir, newBill)
	check(err)
	fmt.Println(report.Summary())
	// Output: 1 case: 1 mismatch
}

const patience = time.Minute

var silence = publisher.Func(func(context.Context, publisher.Result) error { return nil })

func ExampleCaptureHandler() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "cases")
	check(err)
	defer os.RemoveAll(dir)
	recorder, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)))
	check(err)

	handler := golden.CaptureHandler(recorder, http.RedirectHandler("/cart", http.StatusFound))
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, "/add", nil))
	check(recorder.Close(ctx))

	report, err := golden.ReplayHandler(ctx, dir, http.RedirectHandler("/cart", http.StatusSeeOther))
	check(err)
	fmt.Println(report.Failures()[0].Diff)
	// Output: 🐧 Status: 302 → 303
}

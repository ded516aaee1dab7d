package ledgerhttp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgerhttp"
	"github.com/penguin/penguin/publisher"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println("the server got", r.Method)
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()

	volatile := ledgerhttp.VolatileHeaders("Idempotency-Key")
	oldClient := &http.Client{Transport: ledgerhttp.Transport(nil, volatile)}
	newClient := &http.Client{Transport: ledgerhttp.CandidateTransport(nil, volatile)}

	cancelWith := func(client *http.Client) func(context.Context, string) (int, error) {
		return func(ctx context.Context, order string) (int, error) {
			req, err := http.NewRequestWithContext(ctx, http.MethodDelete, server.URL+"/orders/"+order, nil)
			if err != nil {
				return 0, err
			}
			resp, err := client.Do(req)
			if err != nil {
				return 0, err
			}
			return resp.StatusCode, resp.Body.Close()
		}
	}
	show := publisher.Func(func(_ context.Context, r publisher.Result) error {
		fmt.Println(r.Outcome)
		return nil
	})
	e, err := experiment.New("cancel", experiment.WithSandbox(ledger.Ordered()), experiment.WithPublisher(show))
	if err != nil {
		log.Fatal(err)
	}
	_, _ = experiment.Wrap(e, cancelWith(oldClient), cancelWith(newClient))(context.Background(), "7")
	_ = e.Close(context.Background())
	// Output:
	// the server got DELETE
	// match
}

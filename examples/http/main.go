// This example shadows a small token service with its rewrite, and finds five
// drifts that the rewrite's own tests would miss.
//
//	go run ./examples/http          send some traffic and show the differences
//	go run ./examples/http -serve   then keep serving, for penguin diff and penguin proxy
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// traffic takes the error paths too: a path never tried is not verified.
var traffic = []struct{ request, what string }{
	{"GET /health", "is it up?"},
	{"GET /login", "sign in"},
	{"GET /scopes", "list the scopes"},
	{"GET /tokens/tk-1", "read an old token"},
	{"GET /tokens/tk-99", "read an unknown token"},
	{"POST /tokens?client=shop&scope=read", "issue a token"},
	{"POST /tokens?client=shop&scope=admin", "one mistake"},
	{"POST /tokens?client=nobody&scope=admin", "two mistakes: which is told?"},
	{"DELETE /tokens/tk-3", "revoke the new token"},
	{"HEAD /tokens/tk-3", "is it gone?"},
	{"DELETE /tokens/tk-1", "revoke an old token"},
	{"HEAD /tokens/tk-1", "is it gone, or did the delete remove no row?"},
}

func main() {
	keepServing := flag.Bool("serve", false, "keep both services running")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := demonstrate(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	if *keepServing {
		serve(ctx, os.Stdout)
	}
}

func demonstrate(ctx context.Context, out io.Writer) (err error) {
	results := make(chan publisher.Result, len(traffic))
	e, err := experiment.New("tokens",
		experiment.WithSampler(sampler.Probability(1)),
		experiment.WithBudget(5*time.Second),
		experiment.WithPublisher(publisher.Func(func(_ context.Context, r publisher.Result) error {
			results <- r
			return nil
		})),
	)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close(ctx)) }()

	// Writes may be shadowed here because the rewrite has its own copy of the data.
	handler := shadow.Handler(e, legacy(seededTable()), rewrite(seededTable()), shadow.AllowMethods("POST", "DELETE"))
	server := httptest.NewServer(handler)
	defer server.Close()

	fmt.Fprint(out, "Clients get the legacy service's answers. Behind them, the rewrite answers too.\n\n")
	drifts := 0
	for _, step := range traffic {
		status, err := send(ctx, server, step.request)
		if err != nil {
			return err
		}
		var result publisher.Result
		select {
		case result = <-results:
		case <-ctx.Done():
			return ctx.Err()
		}
		mark := "✓"
		if result.Outcome != publisher.Match {
			mark = "✗"
			drifts++
		}
		fmt.Fprintf(out, "%s %-40s %d  %s\n", mark, step.request, status, step.what)
		for _, difference := range result.Differences {
			fmt.Fprintf(out, "    %s\n", difference)
		}
	}
	fmt.Fprintf(out, "\n%d drifts in %d requests, and no client saw any of them.\n", drifts, len(traffic))
	return nil
}

func send(ctx context.Context, server *httptest.Server, line string) (status int, err error) {
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, server.URL+target, nil)
	if err != nil {
		return 0, err
	}
	response, err := server.Client().Transport.RoundTrip(request) // a Client would follow the redirect
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

func serve(ctx context.Context, out io.Writer) {
	control, candidate := httptest.NewServer(legacy(seededTable())), httptest.NewServer(rewrite(seededTable()))
	defer control.Close()
	defer candidate.Close()
	fmt.Fprintf(out, `
Both services are running with fresh data until Ctrl-C. Try:

  go run ./cmd/penguin diff %[1]s/login %[2]s/login
  go run ./cmd/penguin diff %[1]s %[2]s examples/http/requests.http --unsafe
  go run ./cmd/penguin proxy %[1]s %[2]s
`, control.URL, candidate.URL)
	<-ctx.Done()
}

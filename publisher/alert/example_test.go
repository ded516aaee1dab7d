package alert_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/alert"
	"github.com/penguin/penguin/publisher/store"
)

func page(_ context.Context, message string) error {
	_, err := fmt.Println(message)
	return err
}

func ExampleNew() {
	ctx := context.Background()
	notifier, err := alert.New(alert.Limits{MaxMismatchRate: 0.05}, func(ctx context.Context, a alert.Alert) error {
		return page(ctx, a.String())
	})
	if err != nil {
		log.Fatal(err)
	}
	e, err := experiment.New("halve", experiment.WithPublisher(notifier), experiment.WithBudget(time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close(ctx)

	halve := experiment.Wrap(e,
		func(_ context.Context, n int) (int, error) { return n / 2, nil },
		func(_ context.Context, n int) (int, error) { return n >> 1, nil })
	for range 100 {
		_, _ = halve(ctx, -3)
	}
	// Output: halve: 10 of 10 judged runs in the last 1h mismatched: 100%, above the limit of 5%
}

func ExampleCheck() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "penguin")
	defer os.RemoveAll(dir)
	s, err := store.Open(filepath.Join(dir, "penguin.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close(ctx)
	_ = s.Publish(ctx, publisher.Result{Experiment: "allocate", Outcome: publisher.Panic})

	alerts, err := alert.Check(ctx, s, alert.Limits{}, "allocate")
	if err != nil {
		log.Print(err)
	}
	for _, a := range alerts {
		_ = page(ctx, a.String())
	}
	// Output: allocate: 1 of 1 judged runs in the last 1h panicked
}

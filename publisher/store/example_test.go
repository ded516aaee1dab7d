package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func double(_ context.Context, n int) (int, error) { return 2 * n, nil }
func shift(_ context.Context, n int) (int, error)  { return n << 1, nil }

// job is one run of a cron job.
func job(ctx context.Context, path string) {
	s, err := store.Open(path, store.WithStartTimeout(10*time.Second))
	check(err)
	defer s.Close(ctx)
	m := s.Migration(ramp.Plan{})
	e, err := experiment.New("allocate",
		experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m)))
	check(err)
	defer e.Close(ctx)

	allocate := experiment.Wrap(e, double, shift)
	for n := range 7000 {
		_, _ = allocate(ctx, n)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "penguin")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "penguin.db")

	job(ctx, path) // at 1/1000

	s, err := store.Open(path)
	check(err)
	defer s.Close(ctx)
	report, err := s.Report(ctx, store.Query{Experiment: "allocate"})
	check(err)
	fmt.Println(report.Ramp.State.Step, report.Verdict.Status)

	_, err = s.MoveRamp(ctx, "allocate", ramp.ToProbability(1), "a quiet week")
	check(err)
	job(ctx, path)
	report, err = s.Report(ctx, store.Query{})
	check(err)
	fmt.Println(report.Ramp.State.Step, report.Verdict.Status)
	// Output:
	// 1/1000 not_enough_evidence
	// 100% ready
}

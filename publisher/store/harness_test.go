package store_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func TestMain(m *testing.M) {
	if location := os.Getenv(childLocation); location != "" {
		child(location, os.Getenv(childName))
		return
	}
	goleak.VerifyTestMain(m)
}

func tempFile(t *testing.T) string { return filepath.Join(t.TempDir(), "penguin 100% #1.db") }

func onBoth(t *testing.T, test func(t *testing.T, location string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, tempFile(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, testdb.Postgres(t)) })
}

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// open gives a store that writes only when flushed, unless opts say otherwise.
func open(t *testing.T, location string, opts ...store.Option) *store.Store {
	quiet := []store.Option{store.WithInterval(time.Hour), store.WithStartTimeout(time.Minute), store.WithLogger(zap.NewNop())}
	s := must(store.Open(location, append(quiet, opts...)...))
	t.Cleanup(func() { s.Close(context.Background()) })
	return s
}

var always = ramp.Plan{Steps: []ramp.Step{{Probability: 1}}}

func migrate(t *testing.T, s *store.Store, plan ramp.Plan, opts ...experiment.Option) *experiment.Experiment {
	m := s.Migration(plan)
	e := must(experiment.New("allocate", append(opts, experiment.WithLogger(zap.NewNop()), experiment.WithBudget(time.Minute),
		experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m)))...))
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		e.Close(ctx)
	})
	return e
}

func result(version string, at time.Time, patterns ...string) publisher.Result {
	r := publisher.Result{Experiment: "allocate", Version: version, Time: at, Outcome: publisher.Match,
		ControlDuration: time.Millisecond, CandidateDuration: time.Millisecond}
	for _, p := range patterns {
		fingerprint := compare.Fingerprint(compare.Changed, p, "")
		r.Outcome, r.Cause = publisher.Mismatch, compare.ValueCause
		r.Findings = append(r.Findings, publisher.Finding{Fingerprint: fingerprint, Pattern: p, Kind: compare.Changed, Cause: r.Cause, Count: 1})
		r.Differences = append(r.Differences, publisher.Difference{Fingerprint: fingerprint, Path: p, Kind: compare.Changed, Cause: r.Cause, Control: "1", Candidate: "2"})
	}
	return r
}

func publish(p publisher.Publisher, n int, r publisher.Result) {
	for range n {
		ok(p.Publish(context.Background(), r))
	}
}

func report(t *testing.T, s *store.Store, q store.Query) *store.Report {
	t.Helper()
	if err := s.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	r, err := s.Report(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func total(t *testing.T, s *store.Store) (results uint64) {
	for _, c := range must(s.Totals(t.Context()))[0].Candidates {
		for _, w := range c.Windows {
			for _, n := range w.Outcomes {
				results += n
			}
		}
	}
	return results
}

func number(s *store.Store, query string) (n int) {
	ok(s.Pool().QueryRow(query).Scan(&n))
	return n
}

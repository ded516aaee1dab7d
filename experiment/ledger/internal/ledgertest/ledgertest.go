// Package ledgertest runs single experiments for the tests of the ledger's packages.
package ledgertest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// New returns an experiment that samples every call, and a function that
// closes it and returns its results.
func New(t testing.TB, opts ...experiment.Option) (*experiment.Experiment, func() []publisher.Result) {
	t.Helper()
	rec := new(experimenttest.Recorder)
	e, err := experiment.New("ledger", append([]experiment.Option{
		experiment.WithSampler(sampler.Probability(1)), experiment.WithPublisher(rec),
		experiment.WithBudget(time.Minute), experiment.WithOpenTimeout(time.Minute),
	}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return e, func() []publisher.Result {
		if err := e.Close(context.Background()); err != nil {
			t.Error(err)
		}
		return rec.Results()
	}
}

// Run returns the result of one call.
func Run(t testing.TB, control, candidate func(context.Context) any, opts ...experiment.Option) publisher.Result {
	t.Helper()
	e, finish := New(t, opts...)
	_, _ = experiment.Run(t.Context(), Side(control), Side(candidate), experiment.Using(e))
	results := finish()
	if len(results) != 1 {
		t.Fatalf("got %d results, want 1", len(results))
	}
	return results[0]
}

// Side gives f the signature that experiments take.
func Side(f func(context.Context) any) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) { return f(ctx), nil }
}

// Want checks a result's outcome, and that its reason or findings mention each of words.
func Want(t testing.TB, r publisher.Result, outcome publisher.Outcome, words ...string) {
	t.Helper()
	text := r.Reason + " " + Findings(r)
	if r.Outcome != outcome || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
		t.Errorf("got %v: %s\nwant %v with %q", r.Outcome, text, outcome, words)
	}
}

// Findings lists a result's findings, sorted, as "kind pattern ×count".
func Findings(r publisher.Result) string {
	var list []string
	for _, f := range r.Findings {
		list = append(list, fmt.Sprintf("%s %s ×%d", f.Kind, f.Pattern, f.Count))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

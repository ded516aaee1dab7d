// Package experimenttest helps to test code that runs experiments.
package experimenttest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap/zaptest"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// A Recorder is a publisher that keeps every result. The zero value is ready.
type Recorder struct {
	mu      sync.Mutex
	results []publisher.Result
}

// Publish records r.
func (rec *Recorder) Publish(_ context.Context, r publisher.Result) error {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.results = append(rec.results, r)
	return nil
}

// Results returns the results so far, in order of arrival. Close the
// experiment first to be sure of them all.
func (rec *Recorder) Results() []publisher.Result {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return slices.Clone(rec.results)
}

const (
	budget   = 30 * time.Second // test machines stall, and a false overrun helps nobody
	maxShown = 10
)

// New returns an experiment that samples every call and is closed when the
// test ends. The test then fails, with the differences unmasked but for
// credentials, unless every result is a match or a phantom. It also fails if
// nothing was compared, or a call was skipped by accident.
//
// opts apply after these settings.
func New(t testing.TB, opts ...experiment.Option) *experiment.Experiment {
	t.Helper()
	rec := new(Recorder)
	e, err := experiment.New(strings.NewReplacer(",", "_", ";", "_").Replace(t.Name()), append([]experiment.Option{
		experiment.WithSampler(sampler.Probability(1)),
		experiment.WithBudget(budget),
		experiment.WithOpenTimeout(budget),
		experiment.WithMaxInFlight(1 << 20),
		experiment.WithMasking(mask.Reveal("**")),
		experiment.WithLogger(zaptest.NewLogger(t)),
		experiment.WithPublisher(rec),
	}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		t.Helper()
		if err := e.Close(context.Background()); err != nil {
			t.Error(err)
		}
		for _, failure := range slices.Concat(failedResults(rec.Results()), gaps(e.Stats())) {
			t.Error(failure)
		}
	})
	return e
}

// failedResults shows each fingerprint once.
func failedResults(results []publisher.Result) (failures []string) {
	counts := map[string]int{}
	var firsts []publisher.Result
	for _, r := range results {
		if r.Outcome == publisher.Match || r.Outcome == publisher.Phantom {
			continue
		}
		if counts[r.Fingerprint]++; counts[r.Fingerprint] == 1 {
			firsts = append(firsts, r)
		}
	}
	for _, r := range firsts[:min(len(firsts), maxShown)] {
		failures = append(failures, describe(r, counts[r.Fingerprint], len(results)))
	}
	if more := len(firsts) - maxShown; more > 0 {
		failures = append(failures, fmt.Sprintf("and %d more fingerprints", more))
	}
	return failures
}

func describe(r publisher.Result, count, total int) string {
	lines := []string{fmt.Sprintf("%s %s in %d of %d results", r.Cause.Emoji, r.Outcome, count, total)}
	for _, part := range [][2]string{{"candidate", r.Candidate}, {"key", r.Key}, {"input", r.Input}, {"reason", r.Reason}} {
		if part[1] != "" {
			lines = append(lines, part[0]+": "+part[1])
		}
	}
	for _, d := range r.Differences {
		lines = append(lines, d.String())
	}
	return strings.TrimSpace(strings.Join(append(lines, r.Stack), "\n"))
}

// gaps names what would let a test pass without having compared its calls.
func gaps(stats publisher.Stats) (failures []string) {
	if stats.Sampled() == 0 {
		failures = append(failures, "no call was compared")
	}
	for _, reason := range []publisher.SkipReason{
		publisher.SkipUncopyable, publisher.SkipSandbox, publisher.SkipFault, publisher.SkipPaused, publisher.SkipAtCapacity,
	} {
		if n := stats.Skips[reason]; n > 0 {
			failures = append(failures, fmt.Sprintf("%d calls were skipped: %s", n, reason))
		}
	}
	return failures
}

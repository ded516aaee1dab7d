package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	v1 "github.com/Masterminds/semver"
	v3 "github.com/Masterminds/semver/v3"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

type versionQuery struct{ Constraint, Version string }

func satisfies[C interface{ Check(V) bool }, V any](constraint func(string) (C, error), version func(string) (V, error)) func(context.Context, versionQuery) (bool, error) {
	return func(_ context.Context, q versionQuery) (bool, error) {
		c, err := constraint(q.Constraint)
		if err != nil {
			return false, err
		}
		v, err := version(q.Version)
		if err != nil {
			return false, err
		}
		return c.Check(v), nil
	}
}

// Two major versions of one library are a real migration that nobody here wrote.
func TestVerdictsOnTwoSemverReleasesEqualADirectCheck(t *testing.T) {
	control, candidate := satisfies(v1.NewConstraint, v1.NewVersion), satisfies(v3.NewConstraint, v3.NewVersion)
	constraints := []string{">=1 <2", ">=1, <2", "1.2 - 1.4.5", "^1 || ^3", "*", "", "latest"}
	for _, operator := range []string{"", "=", "!=", ">", "<", ">=", "<=", "~", "~>", "^"} {
		for _, operand := range []string{"0", "0.0.3", "0.2.0", "1", "1.x", "1.2", "1.2.3", "1.2.3-beta.1", "2.x.x"} {
			constraints = append(constraints, operator+operand)
		}
	}
	versions := []string{"0.0.3", "0.0.4", "0.2.5", "0.3.0", "1", "v1.2", "1.2.3", "1.2.3-beta.2", "1.2.3+build", "1.9.9", "2.0.0", "3.1.0", "01.2.3", "one"}

	var queries []versionQuery
	recorder := new(experimenttest.Recorder)
	e, err := experiment.New("semver", experiment.WithPublisher(recorder), experiment.WithSampler(sampler.Probability(1)), experiment.WithBudget(time.Minute),
		experiment.WithKey(func(context.Context, versionQuery) string { return fmt.Sprint("query-", len(queries)-1) }))
	if err != nil {
		t.Fatal(err)
	}
	check := experiment.Wrap(e, control, candidate)
	want := map[versionQuery]compare.Cause{}
	for _, constraint := range constraints {
		for _, version := range versions {
			q := versionQuery{constraint, version}
			queries = append(queries, q)
			old, oldErr := control(t.Context(), q)
			rewritten, newErr := candidate(t.Context(), q)
			if fmt.Sprint(oldErr) != fmt.Sprint(newErr) {
				want[q] = compare.ErrorCause
			} else if old != rewritten {
				want[q] = compare.ValueCause
			}
			if got, err := check(t.Context(), q); got != old || fmt.Sprint(err) != fmt.Sprint(oldErr) {
				t.Errorf("%v: the caller got %v, %v; want %v, %v", q, got, err, old, oldErr)
			}
		}
	}
	if err := e.Close(t.Context()); err != nil {
		t.Fatal(err)
	}

	results := recorder.Results()
	if len(results) != len(queries) {
		t.Fatalf("got %d results for %d calls", len(results), len(queries))
	}
	for _, r := range results {
		var i int
		if _, err := fmt.Sscanf(r.Key, "query-%d", &i); err != nil {
			t.Fatal(err)
		}
		cause, differs := want[queries[i]]
		if r.Cause != cause || r.Outcome != map[bool]publisher.Outcome{false: publisher.Match, true: publisher.Mismatch}[differs] {
			t.Errorf("%v: got %v %v, want cause %v", queries[i], r.Outcome, r.Cause, cause)
		}
	}
	if want[versionQuery{"^0.2.0", "0.3.0"}] != compare.ValueCause || want[versionQuery{">=1 <2", "1.2.3"}] != compare.ErrorCause {
		t.Error("the two known changes were not among the differences")
	}
	t.Logf("%d calls, %d penguins", len(results), len(want))
}
